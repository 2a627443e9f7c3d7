//! Gathers one request's reply from a shell's two outputs.

use std::ops::Range;
use std::time::Duration;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};

use super::fence::{Piece, Scanner};
use super::{Output, Watcher};
use crate::transport::{Event, Events};
use kspray_data::error::Attempt;
use kspray_data::{Error, Result};

/// The most that a request may print on each of stdout and stderr, unless it is streamed.
const OUTPUT_LIMIT: usize = 64 << 20;

/// In `stdout_lines`, each line costs far more memory than its text.
const LINE_LIMIT: usize = 4_000_000;

/// The status with which bsd.sh refuses a system.
const UNKNOWN_TOOLS: i32 = 78;

const OVERFLOW: &str = "the command printed more than";

pub fn is_overflow(error: &Error) -> bool {
    error.message.starts_with(OVERFLOW)
}

/// Where output goes besides, or in place of, the returned `Output`.
#[derive(Default)]
pub struct Sinks<'a> {
    pub stdout: Option<&'a mut (dyn AsyncWrite + Send + Unpin)>,
    pub watcher: Option<&'a Watcher>,
}

/// One of a command's outputs, held in memory.
#[derive(Default)]
pub struct Captured {
    pub bytes: Vec<u8>,
    lines: usize,
}

impl Captured {
    pub fn push(&mut self, chunk: &[u8]) {
        self.lines += memchr::memchr2_iter(b'\n', b'\r', chunk).count();
        self.bytes.extend_from_slice(chunk);
    }

    pub fn check(&self) -> Result<()> {
        let limit = if self.bytes.len() > OUTPUT_LIMIT {
            format!("{} MiB", OUTPUT_LIMIT >> 20)
        } else if self.lines > LINE_LIMIT {
            format!("{LINE_LIMIT} lines")
        } else {
            return Ok(());
        };
        let error = Error::new(format!("{OVERFLOW} {limit}, and was stopped"));
        Err(error.hint("send its output to a file, and `fetch` that"))
    }
}

/// How long to wait for what follows a reply's status, up to one more fence.
#[derive(Clone, Copy)]
pub enum Tail {
    /// Until nothing has come for this long.
    Silence(Duration),
    AtMost(Duration),
}

/// What a reply consists of.
#[derive(Clone, Copy)]
pub struct Shape {
    /// It starts after a first fence.
    pub after_stale: bool,
    pub tail: Option<Tail>,
}

pub struct Reply {
    pub output: Output,
    /// What the first fence said, if the reply started after one.
    pub greeting: Vec<u8>,
    pub is_tail_cut: bool,
    /// The shell did nothing, since a new login would differ from its own.
    pub is_declined: bool,
    /// The script has ended the subshell that it shared.
    pub has_left: bool,
}

/// What `ks_share` adds to the status of such a script.
const LEFT: &str = " left";

/// The status of a request that `ks_serves` declined.
const DECLINED: &str = "declined";

struct Side {
    scanner: Scanner,
    /// The reply lies after the first number of fences, and before the second.
    fences: Range<usize>,
    kept: Captured,
    notes: Vec<Vec<u8>>,
}

impl Side {
    fn feed(&mut self, chunk: &[u8], watcher: Option<&Watcher>) -> Result<()> {
        self.scanner.feed(chunk, |piece| match piece {
            Piece::Data(data) if self.fences.contains(&self.notes.len()) && !data.is_empty() => {
                watcher.inspect(|watcher| watcher(data));
                self.kept.push(data);
            }
            Piece::Fence(note) if self.notes.len() < self.fences.end => {
                self.notes.push(note.to_vec())
            }
            _ => {}
        });
        self.kept.check()
    }

    fn status(&self) -> Option<&[u8]> {
        self.notes.get(self.fences.start).map(Vec::as_slice)
    }

    fn is_over(&self) -> bool {
        self.notes.len() == self.fences.end
    }
}

pub async fn read(
    events: &mut Events,
    id: &str,
    shape: Shape,
    sinks: &mut Sinks<'_>,
) -> Result<Reply> {
    let first = usize::from(shape.after_stale);
    let side = || Side {
        scanner: Scanner::new(id),
        fences: first..first + 1 + usize::from(shape.tail.is_some()),
        kept: Captured::default(),
        notes: Vec::new(),
    };
    let (mut stdout, mut stderr) = (side(), side());
    let mut deadline = None;
    while !(stdout.is_over() && stderr.is_over()) {
        if stdout.status().and(stderr.status()).is_some() {
            deadline = match shape.tail {
                _ if stdout.status() == Some(DECLINED.as_bytes()) => break,
                Some(Tail::Silence(pause)) => Some(Instant::now() + pause),
                Some(Tail::AtMost(time)) => deadline.or(Some(Instant::now() + time)),
                None => None,
            };
        }
        let event = match deadline {
            None => events.next().await,
            Some(deadline) => match timeout_at(deadline, events.next()).await {
                Ok(event) => event,
                Err(_) => break,
            },
        };
        match event.map_err(outcome_unknown)? {
            Event::Stdout(chunk) => {
                stdout.feed(&chunk, sinks.watcher)?;
                if let Some(sink) = &mut sinks.stdout {
                    sink.write_all(&std::mem::take(&mut stdout.kept).bytes)
                        .await
                        .attempt(|| "cannot store the host's output")?;
                }
            }
            Event::Stderr(chunk) => stderr.feed(&chunk, sinks.watcher)?,
            Event::Exit(UNKNOWN_TOOLS) if stdout.notes.is_empty() => {
                let error = Error::unreachable("kspray has no back end for this host's system");
                return Err(error.note(
                    "it needs Linux, macOS 13 or FreeBSD 13, or later; only `raw` works elsewhere",
                ));
            }
            Event::Exit(status) => {
                let message = format!("the shell on the host ended with status {status}");
                let error = Error::unreachable(message);
                return Err(outcome_unknown(error.note(last_words(&stderr.kept.bytes))));
            }
        }
    }
    if let Some(sink) = &mut sinks.stdout {
        sink.flush()
            .await
            .attempt(|| "cannot store the host's output")?;
    }
    let note = String::from_utf8_lossy(stdout.status().unwrap_or_default());
    let is_declined = note == DECLINED;
    let status = note.trim_end_matches(LEFT).parse::<u16>().ok();
    let status = status.or(is_declined.then_some(0));
    Ok(Reply {
        is_declined,
        has_left: (stdout.notes[first..].iter()).any(|note| note.ends_with(LEFT.as_bytes())),
        is_tail_cut: !(stdout.is_over() && stderr.is_over()),
        greeting: stdout.notes[..first].concat(),
        output: Output {
            status: status
                .attempt(|| "the host's reply has no exit status")?
                .into(),
            stdout: stdout.kept.bytes,
            stderr: stderr.kept.bytes,
        },
    })
}

pub fn outcome_unknown(mut error: Error) -> Error {
    error.notes.retain(|note| !note.is_empty());
    error.note("the command may or may not have run; it was not sent again")
}

/// The end of what a program printed, for a message.
pub fn last_words(output: &[u8]) -> String {
    let tail = &output[output.len().saturating_sub(2000)..];
    String::from_utf8_lossy(tail)
        .replace('\r', "")
        .trim()
        .to_owned()
}
