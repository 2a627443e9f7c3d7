//! A command in a process of its own, outside the long-lived shells.

use std::sync::Arc;

use tokio::io::AsyncWriteExt;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use super::host::{GRACE, Host};
use super::launch::{self, Identity};
use super::reply::{Captured, last_words, outcome_unknown};
use super::shell::send;
use super::{Output, quote};
use crate::floor;
use crate::transport::{Event, Events, Process, Target, count};
use kspray_data::Result;

/// Dropping it before the command's exit ends the command.
struct Running {
    host: Arc<Host>,
    identity: Arc<Identity>,
    /// Of the shell above the command, if it is one of ours.
    pid: Option<u32>,
    held: Option<(Events, OwnedSemaphorePermit)>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let unfinished = self.held.take().filter(|(events, _)| !events.has_ended());
        let (Some((mut events, slot)), Ok(runtime)) =
            (unfinished, tokio::runtime::Handle::try_current())
        else {
            return;
        };
        let (host, identity, pid) = (self.host.clone(), self.identity.clone(), self.pid);
        let stop = async move {
            match pid {
                Some(pid) => host.stop_below(pid, &identity, &mut events).await,
                None => events.terminate().await,
            }
            drop(slot);
        };
        runtime.spawn(timeout(GRACE, stop));
    }
}

pub async fn run(
    host: &Arc<Host>,
    identity: &Arc<Identity>,
    command: &str,
    on_start: impl FnOnce() -> Option<floor::Running>,
) -> Result<Output> {
    let connection = &host.connection;
    // An SSH server may be a switch or an appliance, with no POSIX shell.
    let is_bare = identity.escalation.is_none() && matches!(connection.target, Target::Ssh(_));
    let _alone = match is_bare {
        true => Some(host.bare_command.lock().await),
        false => None,
    };
    host.close_other_users(identity).await;
    let slot = host.slot().await;
    while !host.make_room().await {}
    let (process, pid) = if is_bare {
        (connection.start(command, false).await?, None)
    } else {
        // It starts on our word, once we know how to stop it.
        let script = format!("read -r ks_line && (eval {}); exit", quote(command));
        let started = launch::start(connection, identity, &script).await?;
        (started.process, Some(started.pid))
    };
    count(&connection.counters.round_trips, 1);
    let _demanded = on_start();
    let Process { mut input, events } = process;
    let mut running = Running {
        host: host.clone(),
        identity: identity.clone(),
        pid,
        held: None,
    };
    let (events, _) = running.held.insert((events, slot));
    if pid.is_some() {
        send(&mut input, b"\n").await;
    }
    let _ = input.shutdown().await;
    drop(input);
    let (mut stdout, mut stderr) = (Captured::default(), Captured::default());
    let status = loop {
        match events.next().await.map_err(outcome_unknown)? {
            Event::Stdout(chunk) => stdout.push(&chunk),
            Event::Stderr(chunk) => stderr.push(&chunk),
            Event::Exit(status) => break status,
        }
        stdout.check().and(stderr.check())?;
    };
    let (stdout, stderr) = (stdout.bytes, stderr.bytes);
    match connection.failure(status, &last_words(&stderr)) {
        Some(error) => Err(error),
        None => Ok(Output {
            status,
            stdout,
            stderr,
        }),
    }
}
