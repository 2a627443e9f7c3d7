//! A process of the controller's as the carrier.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::process::Command;
use tokio_util::io::ReaderStream;

use super::process::LINGER;
use super::{Event, Process};
use kspray_data::Result;
use kspray_data::error::{Attempt, Kind};

pub fn local(folder: Option<&str>, command: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]);
    // A built-in playbook has no real folder.
    if let Some(folder) = folder.filter(|folder| Path::new(folder).is_dir()) {
        shell.current_dir(folder);
    }
    shell
}

/// In a group of its own, so that Ctrl-C reaches only kspray, which then stops it in order.
pub fn apart(mut command: Command) -> Command {
    command.process_group(0);
    command
}

/// Runs a shell command that may ask on the terminal, and so stays in kspray's process group. It
/// must outlive a Ctrl-C, since remote commands are then stopped through it.
pub fn deaf_to_interrupts(command: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("trap '' INT; exec {command}")]);
    shell
}

/// Runs `command` on the user's own input and output.
pub async fn attach(mut command: Command) -> Result<i32> {
    let status = command.status().await;
    Ok(code(status.attempt(|| cannot_run(&command))?))
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.as_std().get_program().display())
}

fn code(status: ExitStatus) -> i32 {
    status
        .code()
        .unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

pub fn spawn(mut command: Command) -> Result<Process> {
    let spawned = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned
        .attempt(|| cannot_run(&command))
        .map_err(|error| error.of_kind(Kind::Unreachable))?;
    let (process, carried) = Process::new(child.stdin.take().expect("piped"));
    let (events, termination) = (carried.events, carried.termination);
    let stdout = ReaderStream::with_capacity(child.stdout.take().expect("piped"), 64 << 10);
    let stderr = ReaderStream::new(child.stderr.take().expect("piped"));
    let mut output = stream::select(stdout.map_ok(Event::Stdout), stderr.map_ok(Event::Stderr));
    tokio::spawn(async move {
        loop {
            let gone = async {
                let _ = child.wait().await;
                tokio::time::sleep(LINGER).await;
            };
            let event = tokio::select! {
                biased;
                () = events.closed() => return,
                () = termination.notified() => return drop(child.start_kill()),
                event = output.next() => event,
                () = gone => None,
            };
            let Some(Ok(event)) = event else { break };
            let _ = events.send(Ok(event)).await;
        }
        let exit = child.wait().await.map(code).map(Event::Exit);
        let _ = events.send(exit.map_err(Into::into)).await;
    });
    Ok(process)
}
