//! SSH channels as processes and as byte streams. A task always reads each one, since a channel
//! that nobody reads stalls its whole connection.

use std::sync::Arc;
use std::time::Duration;

use russh::client::Msg;
use russh::{Channel, ChannelMsg, ChannelWriteHalf, Sig};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Stream;
use super::link::Link;
use super::stall::Stallable;
use crate::transport::process::LINGER;
use crate::transport::{Event, Input, Process};
use kspray_data::{Error, Result};

/// Above all that the windows of a connection inside the stream let an honest server send.
const MOST_UNREAD: usize = 32 << 20;

/// Dropbear does this to a session that is just starting when another one's command exits. It may
/// still run the command.
pub const SESSION_CUT: &str = "closed the session without an exit status";

/// Sends the environment and asks for the agent, as configured.
pub async fn prepare(link: &Link, channel: &Channel<Msg>) -> Result<(), russh::Error> {
    for (name, value) in &link.hop.environment {
        channel.set_env(false, name, value).await?;
    }
    if link.hop.forwarded_agent.is_some() {
        channel.agent_forward(false).await?;
    }
    Ok(())
}

pub async fn exec(
    link: Arc<Link>,
    channel: Channel<Msg>,
    command: &str,
    terminal: bool,
) -> Result<Process> {
    let requests = async {
        prepare(&link, &channel).await?;
        if terminal {
            channel.request_pty(true, "dumb", 80, 24, 0, 0, &[]).await?;
        }
        channel.exec(true, command).await
    };
    requests.await.map_err(|_| link.lost())?;
    Ok(process(link, channel).0)
}

/// Writing to it fails, and does not wait, once the guard is dropped.
fn input(writer: &ChannelWriteHalf<Msg>) -> (Input, DropGuard) {
    let closed = CancellationToken::new();
    let open = closed.clone().drop_guard();
    let input = Stallable::new(writer.make_writer(), move || {
        closed.clone().cancelled_owned()
    });
    (Box::new(input), open)
}

pub fn process(link: Arc<Link>, channel: Channel<Msg>) -> (Process, Arc<ChannelWriteHalf<Msg>>) {
    let (mut reader, writer) = channel.split();
    let (input, open) = input(&writer);
    let (process, carried) = Process::new(input);
    let (events, termination) = (carried.events, carried.termination);
    let writer = Arc::new(writer);
    let control = writer.clone();
    tokio::spawn(async move {
        let mut status = None;
        let end = loop {
            let message = tokio::select! {
                biased;
                () = events.closed() => None,
                () = termination.notified() => {
                    let _ = writer.signal(Sig::TERM).await;
                    continue;
                }
                message = reader.wait() => message,
                () = async { tokio::time::sleep(LINGER).await }, if status.is_some() => None,
            };
            match message {
                Some(ChannelMsg::Data { data }) => drop(events.send(Ok(Event::Stdout(data))).await),
                Some(ChannelMsg::ExtendedData { data, .. }) => {
                    drop(events.send(Ok(Event::Stderr(data))).await)
                }
                Some(ChannelMsg::ExitStatus { exit_status }) => status = Some(exit_status as i32),
                Some(ChannelMsg::ExitSignal { signal_name, .. }) => {
                    status = Some(128 + number(&signal_name))
                }
                Some(ChannelMsg::Failure) => {
                    break Err(Error::unreachable(format!(
                        "{} refused to start a command or a terminal",
                        link.hop
                    )));
                }
                Some(ChannelMsg::Close) if status.is_none() => {
                    break Err(Error::unreachable(format!("{} {SESSION_CUT}", link.hop)));
                }
                Some(ChannelMsg::Close) | None => {
                    break status.map(Event::Exit).ok_or_else(|| link.lost());
                }
                Some(_) => {}
            }
        };
        drop((reader, open));
        let _ = events.send(end).await;
        let _ = writer.close().await;
    });
    (process, control)
}

fn number(signal: &Sig) -> i32 {
    match signal {
        Sig::HUP => 1,
        Sig::INT => 2,
        Sig::ABRT => 6,
        Sig::KILL => 9,
        Sig::SEGV => 11,
        Sig::PIPE => 13,
        Sig::TERM => 15,
        _ => 127,
    }
}

/// A slow reader of the stream does not hold up the bastion's other hosts.
pub fn stream(channel: Channel<Msg>) -> Stream {
    let (mut reader, writer) = channel.split();
    let (unread, mut queue) = tokio::io::duplex(MOST_UNREAD);
    let (input, open) = input(&writer);
    let stream = tokio::io::join(unread, input);
    tokio::spawn(async move {
        loop {
            let message = tokio::select! {
                message = reader.wait() => message,
                _dropped = queue.read_u8() => None,
            };
            match message {
                Some(ChannelMsg::Data { data }) => {
                    let queued = timeout(Duration::from_secs(5), queue.write_all(&data)).await;
                    if !matches!(queued, Ok(Ok(()))) {
                        break;
                    }
                }
                Some(ChannelMsg::Eof) => drop(queue.shutdown().await),
                Some(ChannelMsg::Close) | None => break,
                Some(_) => {}
            }
        }
        drop((reader, queue, open));
        let _ = writer.close().await;
    });
    Box::new(stream)
}
