//! What modules call to reach a host.

use std::fmt::Write;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};

use super::host::Host;
use super::launch::Identity;
use super::reply::{Reply, Sinks};
use super::shell::{Request, Script};
use super::{is_variable_name, quote, raw};
use crate::floor::{Demand, Meter, Running};
use crate::transport::ssh::Behind;
use crate::transport::{Target, count};
use kspray_data::{Result, bail};

/// Sees a command's stdout and stderr as they arrive.
pub type Watcher = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// A shell on one host as one user. Cheap to clone. A failure to connect, or a lost connection, is
/// `Kind::Unreachable`. Dropping a request's future (a timeout, Ctrl-C) ends its processes on the host.
#[derive(Clone)]
pub struct Session {
    host: Arc<Host>,
    identity: Arc<Identity>,
    libraries: Vec<&'static str>,
    watcher: Option<Watcher>,
    meter: Option<(Arc<Meter>, Demand)>,
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// A user's command, or a program of the host's that may leave a daemon behind.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// POSIX shell text. It is in no process list.
    pub(crate) script: String,
    pub environment: Vec<(String, String)>,
    pub stdin: Vec<u8>,
}

impl Command {
    pub fn new(script: impl Into<String>, environment: &[(String, String)]) -> Self {
        Self {
            script: script.into(),
            environment: environment.into(),
            stdin: Vec::new(),
        }
    }
}

impl Session {
    pub(super) fn new(host: Arc<Host>, identity: Identity) -> Self {
        Self {
            host,
            identity: identity.into(),
            libraries: Vec::new(),
            watcher: None,
            meter: None,
        }
    }

    /// Lets requests call the shell functions that `library` defines. Each shell is sent it once,
    /// without its comments and indentation.
    pub fn using(&self, library: &'static str) -> Session {
        let mut session = self.clone();
        session.libraries.push(library);
        session
    }

    /// Shows `watcher` the output of each `run` while it runs.
    pub fn watched_by(&self, watcher: Watcher) -> Session {
        Session {
            watcher: Some(watcher),
            ..self.clone()
        }
    }

    /// Counts the time of its commands and changes, but not that of connecting or reading.
    pub fn metered(self, meter: Arc<Meter>, demand: Demand) -> Session {
        Session {
            meter: Some((meter, demand)),
            ..self
        }
    }

    fn count_time(&self) -> Option<Running> {
        (self.meter.as_ref()).map(|(meter, demand)| meter.start(*demand))
    }

    /// For keeping beyond its task, whose watcher must end with it.
    pub fn unwatched(&self) -> Session {
        Session {
            watcher: None,
            meter: None,
            ..self.clone()
        }
    }

    /// Runs our own shell text in a subshell with no stdin: one round trip, fewest forks.
    pub async fn script(&self, script: &str) -> Result<Output> {
        self.request(Request::script(checked(script)?), Sinks::default())
            .await
    }

    /// Makes sure that the host has been reached.
    pub async fn reach(&self) -> Result<()> {
        self.script(":").await.map(drop)
    }

    /// As `script`. Also says whether it ended within its `patience`; if not, it is stopped.
    pub(crate) async fn send(&self, script: Script<'_>) -> Result<(Output, bool)> {
        checked(script.text)?;
        let reply = (self.exchange(Request::Script(script), Sinks::default())).await?;
        Ok((reply.output, !reply.is_tail_cut))
    }

    /// One round trip. It has the output of the command's children too, and is safe against daemons.
    pub async fn run(&self, command: &Command) -> Result<Output> {
        let mut script = String::new();
        for (name, value) in &command.environment {
            if !is_variable_name(name) {
                bail!("`{name}` cannot be the name of an environment variable");
            }
            let _ = write!(script, "export {name}={};", quote(value));
        }
        script += &command.script;
        let request = Request::Run {
            script: checked(&script)?,
            stdin: &command.stdin,
        };
        let (stdout, watcher) = (None, self.watcher.as_ref());
        self.request(request, Sinks { stdout, watcher }).await
    }

    /// Our own shell text with `input` (of unknown length) as its stdin and its stdout sent to `output`,
    /// in constant memory and one round trip. The session survives a script that does not read it all.
    /// If `input` fails or the connection is cut, the script gets SIGTERM and never a false end of input.
    pub async fn stream(
        &self,
        script: &str,
        input: &mut (dyn AsyncRead + Send + Unpin),
        output: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<Output> {
        let (script, stdout) = (checked(script)?, Some(output));
        let sinks = Sinks {
            stdout,
            watcher: None,
        };
        self.request(Request::Stream { script, input }, sinks).await
    }

    /// As `stream`, but stdout is returned, and so has its limit.
    pub async fn feed(
        &self,
        script: &str,
        input: &mut (dyn AsyncRead + Send + Unpin),
    ) -> Result<Output> {
        let script = checked(script)?;
        self.request(Request::Stream { script, input }, Sinks::default())
            .await
    }

    async fn request(&self, request: Request<'_>, sinks: Sinks<'_>) -> Result<Output> {
        Ok(self.exchange(request, sinks).await?.output)
    }

    async fn exchange(&self, mut request: Request<'_>, mut sinks: Sinks<'_>) -> Result<Reply> {
        let is_stream = matches!(request, Request::Stream { .. });
        count(&self.host.connection.counters.streams, is_stream.into());
        let work = async {
            if matches!(request, Request::Run { .. }) {
                self.host.close_other_users(&self.identity).await;
            }
            loop {
                let mut lease = self.host.lease(&self.identity).await?;
                count(&self.host.connection.counters.round_trips, 1);
                let _span = crate::timeline::open("request", "round trip");
                let acts = match &request {
                    Request::Run { .. } => true,
                    Request::Script(script) => script.follows_probe,
                    Request::Stream { .. } => false,
                };
                let _demanded = acts.then(|| self.count_time());
                let (shell, libraries) = (lease.shell(), &self.libraries);
                let reply = shell.request(&mut request, libraries, &mut sinks).await?;
                self.host.machine.get_or_init(|| reply.greeting.clone());
                if !reply.is_declined {
                    return Ok(reply);
                }
            }
        };
        self.host.until_closed(work).await
    }

    /// The host's /etc/machine-id, once it has been reached. It is empty if there is none.
    pub fn machine(&self) -> Option<&[u8]> {
        self.host.machine.get().map(Vec::as_slice)
    }

    /// What `uname` says, once the host has been reached, unless that is Linux.
    pub fn other_system(&self) -> Option<&str> {
        Some(str::from_utf8(self.machine()?).ok()?.split_once(' ')?.1)
    }

    /// For the `raw` module: needs no prelude and no POSIX shell on the host.
    pub async fn raw(&self, command: &str) -> Result<Output> {
        let command = checked(command)?;
        let work = raw::run(&self.host, &self.identity, command, || self.count_time());
        self.host.until_closed(work).await
    }

    /// Has the host's SSH server connect on to a port.
    pub async fn forward(&self, host: &str, port: u16) -> Result<crate::transport::Stream> {
        self.host.connection.forward(host, port).await
    }

    /// Where the host is, once it has been reached, if that was through a bastion.
    pub(crate) fn behind(&self) -> Option<Behind> {
        self.host.connection.behind()
    }

    /// The same host, without `become`.
    pub(crate) fn as_login(&self) -> Session {
        let identity = Identity {
            shell: self.identity.shell.clone(),
            escalation: None,
        };
        Self::new(self.host.clone(), identity)
    }

    /// Whether requests through both reach the same host as the same user.
    pub fn is_same(&self, other: &Session) -> bool {
        Arc::ptr_eq(&self.host, &other.host) && self.identity == other.identity
    }

    pub fn is_local(&self) -> bool {
        matches!(self.host.connection.target, Target::Local { .. })
    }

    /// Closes the host's idle shells that became `user`, before a task changes that user.
    pub async fn close_shells_of(&self, user: &str) {
        let became = |identity: &Identity| {
            let escalation = identity.escalation.as_ref();
            escalation.is_some_and(|it| it.user == user)
        };
        self.host.close_idle(became).await;
    }

    /// Closes the connection, so that the next request logs in afresh.
    pub async fn reset(&self) {
        self.host.reset().await;
    }
}

fn checked(script: &str) -> Result<&str> {
    if script.contains('\0') {
        bail!("a command, path or environment variable cannot hold a NUL character");
    }
    Ok(script)
}
