//! The shells on one connection: lent for a request, parked between requests, stopped on a cancel.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{join_all, pending};
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::launch::{self, Identity};
use super::reply::Sinks;
use super::shell::{Request, Shell, State};
use crate::transport::{Connection, Events, count};
use kspray_data::{Error, Result};

/// A connection can die unnoticed. After this long, a shell must answer before it gets a request,
/// which could not be sent again.
const TRUSTED_IDLE: Duration = Duration::from_secs(5);

/// How long stopping a command, or a shell's leaving, may take.
pub const GRACE: Duration = Duration::from_secs(10);

pub struct Host {
    pub connection: Connection,
    /// Held for a command with no shell of ours around it. Dropbear would cut a second one's
    /// session when the first exits, and it could not be sent again.
    pub bare_command: tokio::sync::Mutex<()>,
    slots: Arc<Semaphore>,
    parked: Mutex<Vec<Parked>>,
    closing: Notify,
    /// Its /etc/machine-id, once a shell has answered.
    pub machine: OnceLock<Vec<u8>>,
}

/// An idle shell, with a task that discards its output: an unread channel stalls the connection.
struct Parked {
    identity: Arc<Identity>,
    since: Instant,
    is_outdated: bool,
    wake: oneshot::Sender<()>,
    task: JoinHandle<Option<Shell>>,
}

impl Parked {
    fn new(identity: Arc<Identity>, mut shell: Shell) -> Self {
        let is_outdated = shell.state == State::Outdated;
        let (wake, woken) = oneshot::channel();
        let task = tokio::spawn(async move {
            tokio::select! {
                biased;
                () = shell.process.events.drain() => None,
                _ = woken => Some(shell),
            }
        });
        Self {
            identity,
            since: Instant::now(),
            is_outdated,
            wake,
            task,
        }
    }

    /// `None` if the shell ended meanwhile.
    async fn wake(self) -> Option<Shell> {
        drop(self.wake);
        self.task.await.ok().flatten()
    }

    async fn close(self) {
        if let Some(mut shell) = self.wake().await {
            let _ = timeout(GRACE, shell.dismiss()).await;
        }
    }
}

/// A shell in use. Dropping it parks the shell or, in mid-request, ends what it runs.
pub struct Lease {
    host: Arc<Host>,
    identity: Arc<Identity>,
    held: Option<(Shell, OwnedSemaphorePermit)>,
}

impl Lease {
    pub fn shell(&mut self) -> &mut Shell {
        &mut self.held.as_mut().expect("held until dropped").0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (Some((shell, slot)), Ok(runtime)) =
            (self.held.take(), tokio::runtime::Handle::try_current())
        else {
            return;
        };
        let (host, identity) = (self.host.clone(), self.identity.clone());
        match shell.state {
            State::Fresh | State::Idle | State::Unsettled | State::Outdated => {
                host.parked.lock().push(Parked::new(identity, shell))
            }
            State::Listening | State::Busy => drop(runtime.spawn(async move {
                let _ = timeout(GRACE, host.stop(shell, &identity)).await;
                drop(slot);
            })),
            State::Lost => {}
        }
    }
}

impl Host {
    pub fn new(connection: Connection) -> Self {
        let slots = Arc::new(Semaphore::new(connection.target.most_processes()));
        Self {
            connection,
            bare_command: Default::default(),
            slots,
            parked: Mutex::default(),
            closing: Notify::new(),
            machine: OnceLock::new(),
        }
    }

    /// Gives up on `work` when the host is closed.
    pub async fn until_closed<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            result = work => result,
            () = self.closing.notified() => Err(Error::new("the run was stopped")),
        }
    }

    pub async fn slot(&self) -> OwnedSemaphorePermit {
        let slots = self.slots.clone();
        slots.acquire_owned().await.expect("never closed")
    }

    pub async fn lease(self: &Arc<Self>, identity: &Arc<Identity>) -> Result<Lease> {
        let slot = self.slot().await;
        let shell = self.shell(identity).await?;
        Ok(Lease {
            host: self.clone(),
            identity: identity.clone(),
            held: Some((shell, slot)),
        })
    }

    async fn shell(&self, identity: &Arc<Identity>) -> Result<Shell> {
        loop {
            if let Some(shell) = self.reuse(identity).await {
                return Ok(shell);
            }
            if self.make_room().await {
                let _span = crate::timeline::open("connect", "connect and start a shell");
                let shell = launch::shell(&self.connection, identity).await?;
                count(&self.connection.counters.shells, 1);
                return Ok(shell);
            }
        }
    }

    async fn reuse(&self, identity: &Arc<Identity>) -> Option<Shell> {
        loop {
            let parked = {
                let mut all = self.parked.lock();
                let index = all
                    .iter()
                    .rposition(|parked| parked.identity == *identity && !parked.is_outdated)?;
                all.remove(index)
            };
            let trusted = parked.since.elapsed() < TRUSTED_IDLE;
            let Some(mut shell) = parked.wake().await else {
                continue;
            };
            if trusted {
                return Some(shell);
            }
            let (mut request, mut sinks) = (Request::script(":"), Sinks::default());
            match shell.request(&mut request, &[], &mut sinks).await {
                Ok(reply) if reply.is_declined => self
                    .parked
                    .lock()
                    .push(Parked::new(identity.clone(), shell)),
                Ok(_) => return Some(shell),
                Err(_) => {}
            }
        }
    }

    /// Closes the longest idle shell if the host has as many as it may. Says whether there was room.
    pub async fn make_room(&self) -> bool {
        let oldest = {
            let mut all = self.parked.lock();
            if all.len() <= self.slots.available_permits() {
                return true;
            }
            all.remove(0)
        };
        oldest.close().await;
        false
    }

    /// Ends what `shell` is running.
    async fn stop(&self, mut shell: Shell, identity: &Arc<Identity>) {
        if shell.state == State::Listening {
            return shell.dismiss().await;
        }
        self.stop_below(shell.pid, identity, &mut shell.process.events)
            .await;
    }

    /// From another shell, ends all that the shell `pid` has started. That one, whose output is
    /// `stuck`, stays open meanwhile, so that its process id is still its own.
    pub async fn stop_below(&self, pid: u32, identity: &Arc<Identity>, stuck: &mut Events) {
        let script = format!("ks_stop {pid}");
        loop {
            let other = tokio::select! {
                () = stuck.drain() => return,
                other = self.shell(identity) => other,
            };
            let Ok(mut other) = other else { return };
            let (mut request, mut sinks) = (Request::script(&script), Sinks::default());
            // What ignores SIGTERM may outlive the stuck shell, so this is seen through.
            let reply = tokio::select! {
                reply = other.request(&mut request, &[], &mut sinks) => reply,
                never = stuck.drain().then(|()| pending()) => never,
            };
            if !reply.is_ok_and(|reply| reply.is_declined) {
                return;
            }
        }
    }

    /// Under Ansible no process of theirs would be left, and a command such as `userdel` minds that.
    pub async fn close_other_users(&self, identity: &Identity) {
        let user = |identity: &Identity| identity.escalation.as_ref().map(|it| it.user.clone());
        let is_other = |other: &Identity| {
            user(other).is_some_and(|name| name != "root") && user(other) != user(identity)
        };
        self.close_idle(is_other).await;
    }

    pub async fn close_idle(&self, chosen: impl Fn(&Identity) -> bool) {
        let chosen: Vec<Parked> = self
            .parked
            .lock()
            .extract_if(.., |parked| chosen(&parked.identity))
            .collect();
        join_all(chosen.into_iter().map(Parked::close)).await;
    }

    /// Waits for requests under way, such as other hosts' delegated tasks, then logs out.
    pub async fn reset(&self) {
        let most = self.connection.target.most_processes() as u32;
        let _all = self.slots.acquire_many(most).await;
        self.close_idle(|_| true).await;
        self.connection.close().await;
    }

    pub async fn close(&self) {
        self.closing.notify_waiters();
        let _ = timeout(GRACE, self.reset()).await;
    }
}
