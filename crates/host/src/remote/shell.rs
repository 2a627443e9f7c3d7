//! The controller's half of the protocol in prelude.sh: one shell, one request at a time.

use std::fmt::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWriteExt};

use super::feed::feed;
use super::fence;
use super::quote::{compact, printf_format, quote_on_one_line};
use super::reply::{self, Reply, Shape, Sinks, Tail};
use crate::transport::{Input, Process};
use kspray_data::Result;

static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    compact(concat!(
        include_str!("prelude.sh"),
        include_str!("login.sh"),
        include_str!("bsd.sh")
    ))
});

/// As under Ansible, a command ends when its children have closed its outputs or gone this quiet.
const CHILDRENS_SILENCE: Duration = Duration::from_secs(1);

/// Past this length, starting `dd` costs less than the shell's reading byte by byte.
const LONGEST_LINE: usize = 2048;

/// Our own shell text, which has no stdin.
#[derive(Clone, Copy, Default)]
pub(crate) struct Script<'a> {
    pub text: &'a str,
    /// Its task has just had an answer, so the shell is known to be current.
    pub follows_probe: bool,
    /// Unless it exits, it leaves nothing in its shell that another tidy script would notice.
    pub is_tidy: bool,
    /// It calls `ks_fence 0` part-way, and is given up if the rest takes longer than this.
    pub patience: Option<Duration>,
}

pub enum Request<'a> {
    Script(Script<'a>),
    Run {
        script: &'a str,
        stdin: &'a [u8],
    },
    Stream {
        script: &'a str,
        input: &'a mut (dyn AsyncRead + Send + Unpin),
    },
}

impl<'a> Request<'a> {
    pub fn script(text: &'a str) -> Self {
        Self::Script(Script {
            text,
            ..Script::default()
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Fresh,
    Idle,
    /// Idle, but more may be printed, as by a daemon through the last command's relays.
    Unsettled,
    /// A user's command is running, and `ks_listen` can be told to stop it.
    Listening,
    Busy,
    /// Idle, but what it started with has changed. It stays, since locks and files may last as long as it does.
    Outdated,
    Lost,
}

pub struct Shell {
    pub process: Process,
    pub pid: u32,
    pub state: State,
    has_become: bool,
    libraries: Vec<&'static str>,
    /// The id of the subshell that tidy scripts share, while that reads the requests.
    shared: Option<String>,
}

impl Shell {
    pub fn new(process: Process, pid: u32, has_become: bool) -> Self {
        Self {
            process,
            pid,
            state: State::Fresh,
            has_become,
            libraries: Vec::new(),
            shared: None,
        }
    }

    pub async fn request(
        &mut self,
        request: &mut Request<'_>,
        libraries: &[&'static str],
        sinks: &mut Sinks<'_>,
    ) -> Result<Reply> {
        let is_tidy = matches!(request, Request::Script(script) if script.is_tidy);
        let is_equipped = libraries.iter().all(|it| self.libraries.contains(it));
        let mut text = String::new();
        if self.shared.take_if(|_| !(is_tidy && is_equipped)).is_some() {
            text += "exit";
            self.state = State::Unsettled;
        }
        let id = self.shared.clone().unwrap_or_else(fence::new_id);
        text += &self.encode(request, libraries, &id);
        let is_run = matches!(request, Request::Run { .. });
        let shape = Shape {
            after_stale: self.state != State::Idle,
            tail: match request {
                Request::Run { .. } => Some(Tail::Silence(CHILDRENS_SILENCE)),
                Request::Script(script) => script.patience.map(Tail::AtMost),
                Request::Stream { .. } => None,
            },
        };
        self.state = State::Busy;

        let (pipe, events) = (&mut self.process.input, &mut self.process.events);
        let state = &mut self.state;
        let answered = AtomicBool::new(false);
        // A failed write is not reported: the reader learns why the shell is gone.
        let send = async {
            if send(pipe, text.as_bytes()).await {
                match request {
                    Request::Stream { input, .. } => feed(pipe, *input, &answered).await?,
                    Request::Run { .. } => *state = State::Listening,
                    Request::Script(_) => {}
                }
            }
            Ok(())
        };
        let receive = async {
            let output = reply::read(events, &id, shape, sinks).await;
            answered.store(true, Ordering::Relaxed);
            output
        };
        let result = tokio::try_join!(send, receive);
        match &result {
            Ok(((), reply)) if reply.is_declined => self.state = State::Outdated,
            Ok(_) if is_run => self.state = State::Unsettled,
            Ok(((), reply)) if reply.is_tail_cut => {}
            Ok(_) => self.state = State::Idle,
            Err(_) if self.process.events.has_ended() => self.state = State::Lost,
            Err(_) => {}
        }
        let reply = result?.1;
        self.shared = (is_tidy && !reply.has_left).then_some(id);
        Ok(reply)
    }

    fn encode(&mut self, request: &Request<'_>, libraries: &[&'static str], id: &str) -> String {
        let mut line = match self.shared {
            Some(_) => String::new(),
            None => format!("ks_id={id};"),
        };
        if self.state != State::Idle {
            line += r#"ks_fence "$ks_machine${ks_other:+ $ks_other}";"#;
        }
        for library in libraries {
            if !self.libraries.contains(library) {
                self.libraries.push(library);
                let _ = write!(line, "eval {};", quote_on_one_line(&compact(library)));
            }
        }
        // A stream cannot be sent twice. Modules probe before they send one.
        let (function, script, may_decline) = match request {
            Request::Script(script) => {
                let function = match self.shared {
                    Some(_) => "ks_shared",
                    None if script.is_tidy => "ks_share",
                    None => "ks_script",
                };
                (function, &script.text, !script.follows_probe)
            }
            Request::Run { script, .. } => ("ks_run", script, true),
            Request::Stream { script, .. } => ("ks_stream", script, false),
        };
        if may_decline && self.state != State::Fresh {
            line += "ks_serves&&";
        }
        let _ = write!(line, "{function} {}", quote_on_one_line(script));
        if let Request::Run { stdin, .. } = request
            && !stdin.is_empty()
        {
            let _ = write!(line, " {}", printf_format(stdin));
        }
        line = if line.len() > LONGEST_LINE {
            let block = format!("{line} #{id}.");
            format!("ks_long {} {id}\n{block}", block.len())
        } else {
            line + "\n"
        };
        match self.state {
            State::Fresh => {
                let became = if self.has_become {
                    "ks_became=yes;"
                } else {
                    ""
                };
                let prelude = definitions(&PRELUDE);
                // If there is no such `dd`, the shell reads the prelude as it does any line.
                let read = format!("dd bs={} count=1 iflag=fullblock", prelude.len());
                format!("{became}eval \"$({read} 2>/dev/null)\"\n{prelude}{line}")
            }
            State::Unsettled => format!("\n{line}"),
            _ => line,
        }
    }

    /// Has the shell leave, ending the command that it is `Listening` over, and waits for that.
    pub async fn dismiss(&mut self) {
        let last = match self.state {
            State::Listening => "#stop\nexit\n",
            _ if self.shared.is_some() => "exit\nexit\n",
            _ => "\nexit\n",
        };
        let Process { input, events } = &mut self.process;
        tokio::join!(send(input, last.as_bytes()), events.drain());
    }
}

/// Makes a shell that has no prelude yet evaluate `source`.
pub fn definitions(source: &str) -> String {
    let source = quote_on_one_line(source);
    format!("ks_nl=$(printf '\\n.');ks_nl=${{ks_nl%.}};eval {source}\n")
}

pub async fn send(pipe: &mut Input, bytes: &[u8]) -> bool {
    pipe.write_all(bytes).await.is_ok() && pipe.flush().await.is_ok()
}
