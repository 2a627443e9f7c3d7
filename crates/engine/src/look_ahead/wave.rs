//! Runs a task, or many items of its loop, with one request for all probes and one for all writes.
//!
//! A wave ends before the first item that might have seen what an earlier one writes.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::Foresight;
use super::footprint::{Footprint, Footprints, Written};
use super::known::Known;
use super::relay::{Relay, Request};
use super::run::{Run, Stage};
use crate::Status;
use crate::items::{Frame, HostTask};
use crate::result::Ran;
use kspray_data::Result;
use kspray_host::remote::is_overflow;
use kspray_host::{Answers, Change, Reads, platform};

const MOST_ITEMS: usize = 1024;

/// How long the probes of coming tasks may take. Many hosts keep the controller busier.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_A_HOST: Duration = Duration::from_millis(20);

/// Gives the frame of the item that many places on, if there is one.
pub type Later<'a> = &'a (dyn Fn(usize) -> Option<Frame> + Sync);

/// The runs of one task on one host.
pub struct Waves<'a> {
    work: &'a HostTask,
    /// The results of the last wave that were not yet asked for.
    done: VecDeque<Ran>,
    /// How many more items may be probed in vain. After that, a wave is at most twice the last.
    spare: usize,
    last: usize,
}

struct Member<'a> {
    run: Run<'a>,
    stage: Stage,
}

impl<'a> Member<'a> {
    async fn start(mut run: Run<'a>) -> Self {
        let stage = run.advance().await;
        Self { run, stage }
    }
}

/// What the host said to a wave's probes.
#[derive(Default)]
struct Heard {
    answers: HashMap<Arc<Reads>, Result<Answers>>,
    footprints: Vec<Option<Footprint>>,
}

impl<'a> Waves<'a> {
    pub fn new(work: &'a HostTask, items: usize) -> Self {
        Self {
            work,
            done: VecDeque::new(),
            spare: 2 * items,
            last: 1,
        }
    }

    /// The result of the next item, whose variables are `frame`.
    pub async fn next(&mut self, frame: &Frame, later: Later<'_>) -> Ran {
        let mut ran = self.result(frame, later).await;
        if let Some(deed) = ran.unnoted.take() {
            let journal = &self.work.batch.engine.journal;
            journal.note(self.work.host, frame.index, deed);
        }
        ran
    }

    async fn result(&mut self, frame: &Frame, later: Later<'_>) -> Ran {
        if let Some(ran) = self.done.pop_front() {
            return ran;
        }
        let work = self.work;
        let foresight = work.batch.engine.foresight(&work.task);
        if foresight != Foresight::Probing {
            let ran = work.attempt_if_due(frame.clone(), Relay::closed()).await;
            if foresight == Foresight::Opaque {
                work.batch.engine.epoch().advance();
            }
            return ran;
        }
        let mut first = self.begin(frame).await;
        if first.stage.reads().is_some() {
            self.done = self.wave(first, later).await;
            return self
                .done
                .pop_front()
                .expect("the first item is never put off");
        }
        let has_written = first.run.went_alone() || matches!(first.stage, Stage::Asks(_));
        while let Stage::Asks(request) = first.stage {
            request.send().await;
            first.stage = first.run.advance().await;
        }
        if has_written {
            self.work.batch.engine.epoch().advance();
        }
        match first.stage {
            Stage::Done(ran) => ran,
            _ => unreachable!("real work is never spoiled"),
        }
    }

    /// Ends the item with what was read ahead, or else takes it to its first request.
    async fn begin(&self, frame: &Frame) -> Member<'a> {
        if self.work.known(Known::prune) {
            let mut trial = Member::start(Run::early(self.work, frame.clone(), None)).await;
            let answers = match &trial.stage {
                Stage::Asks(request) => self.work.known(|known| known.answer_to(request)),
                _ => None,
            };
            match (answers, trial.stage) {
                (_, Stage::Spoiled) => {}
                (Some(answers), Stage::Asks(request)) => {
                    request.answer(Ok(answers));
                    // Like a write, a failure must rest on a fresh read.
                    if let Stage::Done(ran) = trial.run.advance().await
                        && ran.status() != Status::Failed
                    {
                        self.work.known(|known| known.note(1, false));
                        trial.stage = Stage::Done(ran);
                        return trial;
                    }
                    self.work.known(|known| known.note(1, true));
                }
                (_, stage) => {
                    trial.stage = stage;
                    trial.run.take_turn();
                    return trial;
                }
            }
        }
        Member::start(Run::new(self.work, frame.clone())).await
    }

    async fn wave(&mut self, first: Member<'a>, later: Later<'_>) -> VecDeque<Ran> {
        let size = self.spare.max(2 * self.last).min(MOST_ITEMS);
        let register = Vec::from_iter(self.work.task.registered());
        let mut members = vec![first];
        while members.len() < size
            && let Some(frame) = later(members.len())
        {
            let member = Member::start(Run::early(self.work, frame, Some(&register))).await;
            match (&member.stage, &members[0].stage) {
                (Stage::Done(_), _) => {}
                (Stage::Asks(own), Stage::Asks(first))
                    if own.reads().is_some() && own.session.is_same(&first.session) => {}
                _ => break,
            }
            members.push(member);
        }
        let started = members.len();
        let heard = self.probe(&mut members, later(started).is_none()).await;
        let (results, has_written) = settle(members, heard).await;
        if has_written {
            self.work.batch.engine.epoch().advance();
        }
        (self.work).known(|known| known.note(results.len(), has_written));
        self.last = results.len();
        self.spare = self.spare.saturating_sub(started - self.last);
        results
    }

    /// Sends the members' probes and, if the task ends with them, those of coming tasks.
    async fn probe(&self, members: &mut Vec<Member<'a>>, is_last: bool) -> Heard {
        let Stage::Asks(first) = &members[0].stage else {
            unreachable!("a wave starts with a probe")
        };
        let session = first.session.clone();
        let asked = Vec::from_iter(members.iter().map(|it| it.stage.reads().cloned()));
        // On the controller, one item's source may be another's destination.
        let footprints = match members.len() > 1 && !session.is_local() {
            true => Footprints::of(asked.iter().map(Option::as_deref)),
            false => Footprints::default(),
        };
        let places = footprints.reads().map(Arc::new);
        let own = Vec::from_iter(asked.into_iter().chain([places.clone()]).flatten().unique());
        let coming = match is_last {
            true => self.work.scout(&session).into_iter().unique().collect(),
            false => Vec::new(),
        };
        let patience = PATIENCE + PATIENCE_A_HOST * self.work.batch.members.len() as u32;
        let epoch = self.work.batch.engine.epoch().get();
        let [answers, ahead] =
            match platform::read_with_coming(&own, &coming, patience, &session).await {
                Ok(both) => both,
                Err(error) => {
                    let is_own_fault = own.len() + coming.len() == 1 || !is_overflow(&error);
                    members.truncate(1);
                    let first = &mut members[0];
                    if is_own_fault
                        && let Stage::Asks(request) =
                            std::mem::replace(&mut first.stage, Stage::Spoiled)
                    {
                        request.answer(Err(error));
                        first.stage = first.run.advance().await;
                    }
                    return Heard::default();
                }
            };
        self.work.known(|known| {
            let mut ahead = ahead.into_iter();
            for reads in coming {
                // Like a change, a failure must rest on a fresh read.
                match ahead.next() {
                    Some(Ok(answers)) => known.keep(reads, &session, answers, epoch),
                    _ => known.give_up(reads),
                }
            }
        });
        let mut answers: HashMap<_, _> = own.into_iter().zip(answers).collect();
        let places = places.and_then(|reads| answers.remove(&reads)?.ok());
        Heard {
            footprints: places.map(|it| footprints.resolve(it)).unwrap_or_default(),
            answers,
        }
    }
}

/// Takes as many members to their end as the answers hold for. Also says whether any wrote.
async fn settle(members: Vec<Member<'_>>, heard: Heard) -> (VecDeque<Ran>, bool) {
    let mut results = Vec::new();
    let (mut held, mut writes) = (Vec::new(), Vec::new());
    let (mut written, mut has_written) = (Written::default(), false);
    for (index, Member { mut run, stage }) in members.into_iter().enumerate() {
        let footprint = heard.footprints.get(index).and_then(Option::as_ref);
        let stage = match stage {
            Stage::Asks(_) if has_written && footprint.is_none_or(|it| written.touches(it)) => {
                break;
            }
            Stage::Asks(request) => {
                match request.reads().and_then(|reads| heard.answers.get(reads)) {
                    Some(answers) => request.answer(answers.clone()),
                    None if index == 0 => request.send().await,
                    None => break,
                }
                // While no write is held back, it is this item's turn.
                if !has_written {
                    run.take_turn();
                }
                run.advance().await
            }
            stage => stage,
        };
        match stage {
            Stage::Spoiled => break,
            Stage::Done(ran) => {
                results.push(Some(ran));
                if run.went_alone() {
                    has_written = true;
                    break;
                }
            }
            Stage::Asks(request) => {
                has_written = true;
                results.push(None);
                run.take_turn();
                held.push((index, run));
                let is_contained = (request.changes())
                    .is_some_and(|changes| changes.list.iter().all(Change::stays_within_reads));
                writes.push(request);
                let Some(footprint) = footprint.filter(|_| is_contained) else {
                    break;
                };
                written.add(footprint);
            }
        }
    }
    send_in_order(writes).await;
    for (index, run) in held {
        results[index] = Some(run.finish().await);
    }
    (results.into_iter().flatten().collect(), has_written)
}

/// Only the last can be another read.
async fn send_in_order(mut requests: Vec<Request>) {
    let last = requests.pop_if(|request| request.reads().is_some());
    if let Some(session) = requests.first().map(|first| first.session.clone()) {
        let mut logged = Vec::new();
        for request in &mut requests {
            logged.push(request.wish.announce(&session).await);
        }
        let all = Vec::from_iter(requests.iter().filter_map(Request::changes));
        let results = platform::apply_all(&all, &session).await;
        for ((request, result), sent) in requests.into_iter().zip(results).zip(logged) {
            if let Some(sent) = sent {
                sent.conclude(&result, &session).await;
            }
            request.answer(result);
        }
    }
    if let Some(last) = last {
        last.send().await;
    }
}

impl HostTask {
    pub(super) fn known<T>(&self, work: impl FnOnce(&mut Known) -> T) -> T {
        let new = || Known::new(self.batch.engine.epoch().clone());
        let mut all = self.batch.look_ahead.known.lock();
        work(all.entry(self.host).or_insert_with(new))
    }
}
