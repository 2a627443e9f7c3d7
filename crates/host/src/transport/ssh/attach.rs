//! A session joined to the user's own input and output, for `kspray ssh`.

use std::future::pending;
use std::io::stdin;
use std::sync::Arc;

use russh::client::Msg;
use russh::{Channel, Pty};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::signal::unix::{SignalKind, signal};

use super::channel;
use super::link::Link;
use crate::transport::Event;
use kspray_data::Result;

/// Passes every key on, Ctrl-C included, until it is dropped.
struct RawKeys(Termios);

impl RawKeys {
    /// `None` if the input is not a terminal.
    fn start() -> Option<Self> {
        let before = tcgetattr(stdin()).ok()?;
        let mut raw = before.clone();
        raw.make_raw();
        tcsetattr(stdin(), OptionalActions::Drain, &raw).ok()?;
        Some(Self(before))
    }
}

impl Drop for RawKeys {
    fn drop(&mut self) {
        let _ = tcsetattr(stdin(), OptionalActions::Drain, &self.0);
    }
}

fn columns_and_rows() -> (u32, u32) {
    tcgetwinsize(stdin()).map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()))
}

async fn show(mut output: impl AsyncWrite + Unpin, bytes: &[u8]) -> std::io::Result<()> {
    output.write_all(bytes).await?;
    output.flush().await
}

/// Runs `command`, or else a login shell, and returns its exit status.
pub async fn attach(
    link: Arc<Link>,
    channel: Channel<Msg>,
    command: Option<&str>,
    terminal: bool,
) -> Result<i32> {
    let requests = async {
        channel::prepare(&link, &channel).await?;
        if terminal {
            let kind = std::env::var("TERM").unwrap_or_else(|_| "dumb".into());
            let (columns, rows) = columns_and_rows();
            channel
                .request_pty(true, &kind, columns, rows, 0, 0, &[(Pty::IUTF8, 1)])
                .await?;
        }
        match command {
            Some(command) => channel.exec(true, command).await,
            None => channel.request_shell(true).await,
        }
    };
    requests.await.map_err(|_| link.lost())?;
    let (process, control) = channel::process(link, channel);
    let (mut input, mut events) = (process.input, process.events);
    let mut resized = signal(SignalKind::window_change())?;
    let mut terminated = signal(SignalKind::terminate())?;
    let _keys = terminal.then(RawKeys::start);

    let typing = async {
        let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut input).await;
        let _ = input.shutdown().await;
        pending().await
    };
    let resizing = async {
        while resized.recv().await.is_some() {
            let (columns, rows) = columns_and_rows();
            let _ = control.window_change(columns, rows, 0, 0).await;
        }
        pending().await
    };
    let showing = async {
        loop {
            let shown = match events.next().await? {
                Event::Stdout(bytes) => show(tokio::io::stdout(), &bytes).await,
                Event::Stderr(bytes) => show(tokio::io::stderr(), &bytes).await,
                Event::Exit(status) => return Ok(status),
            };
            match shown {
                Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => return Ok(128 + 13),
                shown => shown?,
            }
        }
    };
    tokio::select! {
        status = showing => status,
        status = typing => status,
        status = resizing => status,
        _ = terminated.recv() => Ok(128 + 15),
    }
}
