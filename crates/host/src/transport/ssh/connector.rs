//! What the SSH connections of a run share: files, keys, answers and bastions.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use parking_lot::{Mutex, MutexGuard};
use russh::keys::PublicKey;
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::channel;
use super::config::Files;
use super::dial::{Failure, dial};
use super::hop::{Hop, Via};
use super::keys::Keys;
use super::known_hosts::{KnownHosts, Role};
use super::link::Link;
use super::questions::Questions;
use crate::transport::Prompter;
use kspray_data::{Error, Result};

/// A stock sshd starts to drop connections when ten have not yet logged in.
const HANDSHAKES_AN_ADDRESS: usize = 8;

/// An agent refuses connections once its short queue is full.
const LOGINS_WITH_THE_AGENT: usize = 32;

/// Every host behind a bastion would repeat its refused login, and get this address blocked. But
/// a bastion that is still booting refuses too.
const REFUSAL_STANDS: Duration = Duration::from_secs(60);

type Address = (String, u16);

pub struct Connector {
    pub(super) questions: Questions,
    pub(super) keys: Keys,
    pub(super) agent_turns: Semaphore,
    files: Mutex<Files>,
    known_hosts: Mutex<KnownHosts>,
    turns: Mutex<HashMap<Option<Address>, Arc<Semaphore>>>,
    bastions: Mutex<HashMap<Arc<Hop>, Arc<Line>>>,
}

/// The links to one hop. Those who wait for the same attempt share its outcome.
#[derive(Default)]
pub(super) struct Line(tokio::sync::Mutex<Attempts>);

#[derive(Default)]
struct Attempts {
    links: Vec<Arc<Link>>,
    /// With the time until which it answers those who ask.
    failure: Option<(Error, Instant)>,
}

impl Connector {
    pub fn new(prompter: Arc<dyn Prompter>) -> Self {
        // Each host takes a file descriptor, and the usual soft limit is 1,024, or 256 on macOS.
        let mut files = getrlimit(Resource::Nofile);
        files.current = files
            .current
            .map(|soft| soft.max(files.maximum.unwrap_or(10_240).min(65_536)));
        let _ = setrlimit(Resource::Nofile, files);
        Self {
            questions: Questions::new(prompter),
            keys: Keys::default(),
            agent_turns: Semaphore::new(LOGINS_WITH_THE_AGENT),
            files: Mutex::default(),
            known_hosts: Mutex::default(),
            turns: Mutex::default(),
            bastions: Mutex::default(),
        }
    }

    pub(super) fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock()
    }

    pub(super) fn known_hosts(&self) -> MutexGuard<'_, KnownHosts> {
        self.known_hosts.lock()
    }

    /// Adds a new host's key to known_hosts, unless another connection to it just has.
    pub(super) fn record(&self, hop: &Hop, key: &PublicKey) {
        let mut store = self.known_hosts();
        let expected = hop.trust.expected(&mut store);
        if expected.is_ok_and(|it| it.find(Role::Host, key.key_data()).is_none()) {
            hop.trust.record(&mut store, key);
        }
    }

    /// Leave to log in at an address. `None` stands for the unknown bastion of another program.
    pub(super) async fn turn(&self, address: Option<Address>) -> OwnedSemaphorePermit {
        let turns = self
            .turns
            .lock()
            .entry(address)
            .or_insert_with(|| Semaphore::new(HANDSHAKES_AN_ADDRESS).into())
            .clone();
        turns.acquire_owned().await.expect("never closed")
    }

    /// The open link number `index` of `line`, and whether it is new.
    pub(super) fn link<'a>(
        &'a self,
        line: &'a Line,
        hop: &'a Arc<Hop>,
        index: usize,
        is_bastion: bool,
    ) -> BoxFuture<'a, Result<(Arc<Link>, bool)>> {
        async move {
            let asked = Instant::now();
            let mut attempts = line.0.lock().await;
            attempts.links.retain(|link| link.is_open());
            if let Some(link) = attempts.links.get(index) {
                return Ok((link.clone(), false));
            }
            if let Some((error, until)) = &attempts.failure
                && *until >= asked
            {
                return Err(error.clone());
            }
            let bastion = match &hop.via {
                Via::Jump { bastion, .. } => {
                    Some(self.bastion(bastion).await.map_err(|error| {
                        error.note(format!("it is the bastion on the way to {hop}"))
                    })?)
                }
                _ => None,
            };
            match dial(self, hop, bastion).await {
                Ok(link) => {
                    let link = Arc::new(link);
                    attempts.links.push(link.clone());
                    Ok((link, true))
                }
                Err(Failure { error, refused }) => {
                    let stands = if refused && is_bastion {
                        REFUSAL_STANDS
                    } else {
                        Duration::ZERO
                    };
                    attempts.failure = Some((error.clone(), Instant::now() + stands));
                    Err(error)
                }
            }
        }
        .boxed()
    }

    async fn bastion(&self, hop: &Arc<Hop>) -> Result<Arc<Link>> {
        let line = self.bastions.lock().entry(hop.clone()).or_default().clone();
        let (link, is_new) = self.link(&line, hop, 0, true).await?;
        if is_new {
            tokio::spawn(end_nagle(link.clone()));
        }
        Ok(link)
    }

    pub async fn close(&self) {
        let lines: Vec<Arc<Line>> = self.bastions.lock().drain().map(|(_, line)| line).collect();
        join_all(lines.iter().map(|line| line.close())).await;
    }
}

impl Line {
    pub async fn close(&self) {
        let links = std::mem::take(&mut self.0.lock().await.links);
        join_all(links.iter().map(|link| link.close())).await;
    }
}

/// sshd sets `TCP_NODELAY` only once it has run a command. Without it, each round trip through a
/// bastion waits 40 ms. A bastion that refuses commands still forwards.
async fn end_nagle(link: Arc<Link>) {
    if let Ok(channel) = link.handle.channel_open_session().await
        && channel.exec(true, "true").await.is_ok()
    {
        let (mut process, _) = channel::process(link, channel);
        let _ = tokio::time::timeout(super::DEFAULT_TIMEOUT, process.events.drain()).await;
    }
}
