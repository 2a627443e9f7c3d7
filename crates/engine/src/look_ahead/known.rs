//! What one host has answered ahead of time, and how far ahead it is worth asking.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::relay::Request;
use kspray_host::remote::Session;
use kspray_host::{Answers, Reads};
use kspray_template::Epoch;

/// Bounds how long a change by somebody else can go unseen.
const LIFETIME: Duration = Duration::from_secs(1);

const FIRST_STREAK: usize = 8;
const SHORTEST_STREAK: usize = 3;
const MOST_PROBES: usize = 128;

pub struct Known {
    epoch: Epoch,
    answers: HashMap<Arc<Reads>, Answer>,
    /// The probes in a row that found nothing to change. Where most do, reading ahead is wasted.
    streak: usize,
    /// Probes that were given up. Any of them may be the one that hangs.
    slow: HashSet<Arc<Reads>>,
}

struct Answer {
    session: Session,
    answers: Answers,
    epoch: u64,
    received: Instant,
    is_used: bool,
}

impl Known {
    pub fn new(epoch: Epoch) -> Self {
        Self {
            epoch,
            answers: HashMap::new(),
            streak: FIRST_STREAK,
            slow: HashSet::new(),
        }
    }

    /// Forgets what may no longer be true, and says whether anything is left.
    pub fn prune(&mut self) -> bool {
        let (epoch, now) = (self.epoch.get(), Instant::now());
        let outdated = self
            .answers
            .extract_if(|_, it| it.epoch != epoch || now - it.received > LIFETIME);
        let gain: isize = outdated
            .map(|(_, it)| if it.is_used { 1 } else { -1 })
            .sum();
        if gain < 0 {
            self.streak /= 4;
        }
        !self.answers.is_empty()
    }

    pub fn answer_to(&mut self, request: &Request) -> Option<Answers> {
        self.prune();
        let answer = self.answers.get_mut(request.reads()?)?;
        answer.session.is_same(&request.session).then(|| {
            answer.is_used = true;
            answer.answers.clone()
        })
    }

    pub fn is_waiting(&self, key: &Reads) -> bool {
        self.answers.get(key).is_some_and(|it| !it.is_used)
    }

    /// `epoch` is from before the probe was sent.
    pub fn keep(&mut self, key: Arc<Reads>, session: &Session, answers: Answers, epoch: u64) {
        let answer = Answer {
            session: session.clone(),
            answers,
            epoch,
            received: Instant::now(),
            is_used: false,
        };
        self.answers.insert(key, answer);
    }

    pub fn give_up(&mut self, key: Arc<Reads>) {
        self.slow.insert(key);
    }

    pub fn was_slow(&self, key: &Reads) -> bool {
        self.slow.contains(key)
    }

    pub fn note(&mut self, probes: usize, has_written: bool) {
        self.streak = if has_written { 0 } else { self.streak + probes };
    }

    /// How many probes to send ahead.
    pub fn reach(&self) -> usize {
        match self.streak {
            ..SHORTEST_STREAK => 0,
            streak => (2 * streak).min(MOST_PROBES),
        }
    }
}
