//! Starts a shell on a host, through banners, profiles and password prompts.

use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::Regex;

use super::escalation::Escalation;
use super::fence::{self, Piece, Scanner};
use super::quote::{compact, quote};
use super::reply::last_words;
use super::shell::{Shell, definitions, send};
use crate::transport::ssh::SESSION_CUT;
use crate::transport::{Connection, Event, Events, Process, Settings};
use kspray_data::{Error, Result};

/// `sudo -i` lets a login shell expand `$name`, but not `${name}`.
const READ_REQUESTS: &str = r#"while IFS= read -r ks_line; do eval "${ks_line}"; done"#;
const ANNOUNCE: &str = "echo kspray-ready-${$}";
static READY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("kspray-ready-([0-9]{1,9})\r*\n").expect("valid"));

/// On top of the connection's timeout: PAM and a host's own name look-up can be slow.
const PATIENCE: Duration = Duration::from_secs(30);

const TRIES_WHEN_CUT: usize = 20;

/// The hosts' shell, with any arguments.
pub fn read_shell(settings: &dyn Settings) -> Result<String> {
    let shell = settings.text(&["ansible_shell_executable", "ansible_executable"])?;
    Ok(shell.unwrap_or_else(|| "/bin/sh".into()))
}

/// Which shell, as whom. Requests share a shell only if this is equal.
#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    pub shell: String,
    pub escalation: Option<Escalation>,
}

impl Identity {
    pub fn read(settings: &dyn Settings, login: Option<&str>) -> Result<Self> {
        Ok(Self {
            shell: read_shell(settings)?,
            escalation: Escalation::read(settings, login)?,
        })
    }

    fn command(&self, script: &str) -> String {
        let script = quote(&format!("{ANNOUNCE}; {script}"));
        format!("{} -c {script}", self.shell)
    }
}

/// A process that has passed `become`.
pub struct Started {
    pub process: Process,
    pub pid: u32,
    pub on_terminal: bool,
}

pub async fn shell(connection: &Connection, identity: &Identity) -> Result<Shell> {
    let Started {
        mut process,
        mut pid,
        on_terminal,
    } = start(connection, identity, READ_REQUESTS).await?;
    if on_terminal {
        let tag = fence::new_id();
        let source = compact(include_str!("terminal.sh"));
        let command = identity.command(READ_REQUESTS);
        let inner = format!("{source}\nks_on_terminal {tag} {command}");
        send(&mut process.input, definitions(&inner).as_bytes()).await;
        pid = await_ready(&mut process, connection, None).await?;
        process.events = untag(process.events, &tag);
    }
    Ok(Shell::new(process, pid, identity.escalation.is_some()))
}

/// Runs `script` as `identity`, on a terminal only if `become` demands one. It may be started more
/// than once, so it must do nothing before it has read a line.
pub async fn start(connection: &Connection, identity: &Identity, script: &str) -> Result<Started> {
    let escalation = identity.escalation.as_ref();
    let can = connection.target.has_terminal();
    let first = can && escalation.is_some_and(Escalation::needs_terminal);
    let result = attempt(connection, identity, script, first).await;
    match result {
        // sudo's `requiretty`. Its translations keep the word.
        Err(error) if can && !first && escalation.is_some() && error.message.contains(" tty") => {
            attempt(connection, identity, script, true).await
        }
        result => result,
    }
}

async fn attempt(
    connection: &Connection,
    identity: &Identity,
    script: &str,
    on_terminal: bool,
) -> Result<Started> {
    let escalation = identity.escalation.as_ref();
    let command = identity.command(script);
    let command = escalation.map_or(Ok(command.clone()), |escalation| escalation.wrap(&command))?;
    let setup = match on_terminal {
        true => "stty raw -echo -iexten; ",
        false => "",
    };
    let command = format!("{setup}exec {command}");
    let mut tries = 1;
    loop {
        let mut process = connection.start(&command, on_terminal).await?;
        match await_ready(&mut process, connection, escalation).await {
            Err(error) if error.message.ends_with(SESSION_CUT) && tries < TRIES_WHEN_CUT => {
                tries += 1
            }
            pid => {
                return Ok(Started {
                    process,
                    pid: pid?,
                    on_terminal,
                });
            }
        }
    }
}

/// Returns the shell's process id. The password is sent only in answer to its prompt.
async fn await_ready(
    process: &mut Process,
    connection: &Connection,
    escalation: Option<&Escalation>,
) -> Result<u32> {
    let fail = |why: &str, printed: &[u8]| match escalation {
        Some(escalation) => escalation.failure(why, &last_words(printed)),
        None => Error::unreachable(format!(
            "cannot start a shell: {why}: {}",
            last_words(printed)
        )),
    };
    let deadline = tokio::time::Instant::now() + connection.target.timeout() + PATIENCE;
    let (mut stdout, mut printed) = (Vec::new(), Vec::new());
    let mut answered = false;
    loop {
        let Ok(event) = tokio::time::timeout_at(deadline, process.events.next()).await else {
            return Err(fail("it did not answer in time", &printed));
        };
        match event? {
            Event::Stdout(chunk) => {
                stdout.extend_from_slice(&chunk);
                if let Some(found) = READY.captures(&stdout) {
                    let rest = stdout[found.get_match().end()..].to_vec();
                    process.events.put_back(Event::Stdout(rest.into()));
                    let pid = String::from_utf8_lossy(&found[1]);
                    return Ok(pid.parse().expect("at most nine digits"));
                }
                printed.extend_from_slice(&chunk);
            }
            Event::Stderr(chunk) => printed.extend_from_slice(&chunk),
            Event::Exit(status) => {
                return Err(match connection.failure(status, &last_words(&printed)) {
                    Some(error) => error,
                    None => fail(&format!("it ended with status {status}"), &printed),
                });
            }
        }
        for kept in [&mut stdout, &mut printed] {
            kept.drain(..kept.len().saturating_sub(4096));
        }
        let line_start = memchr::memrchr(b'\n', &printed).map_or(0, |at| at + 1);
        let Some(escalation) =
            escalation.filter(|it| it.is_prompt(&String::from_utf8_lossy(&printed[line_start..])))
        else {
            continue;
        };
        match &escalation.password {
            None => return Err(fail("it asks for a password", &printed[..line_start])),
            Some(_) if answered => {
                return Err(fail("the password is wrong", &printed[..line_start]));
            }
            Some(password) => {
                answered = send(&mut process.input, format!("{password}\n").as_bytes()).await
            }
        }
        printed.clear();
    }
}

/// Takes apart again what terminal.sh has merged.
fn untag(events: Events, tag: &str) -> Events {
    let mut scanner = Scanner::new(tag);
    events.flat_map(move |event, parts| {
        let Event::Stdout(chunk) = event else {
            return parts.push_back(event);
        };
        scanner.feed(&chunk, |piece| {
            parts.push_back(match piece {
                Piece::Data(data) => Event::Stdout(data.to_vec().into()),
                Piece::Fence([text @ .., b'+']) => Event::Stderr(text.to_vec().into()),
                Piece::Fence(note) => {
                    let line = note.strip_suffix(b".").unwrap_or(note);
                    Event::Stderr([line, b"\n"].concat().into())
                }
            });
        });
    })
}
