//! Runs a host's program, with quoted arguments and the task's environment.

use itertools::Itertools;

use super::{Batch, HostPath, Probe, Replies};
use crate::Context;
use kspray_data::{Error, Result, map};
use kspray_host::remote::{Command, Output, quote};

/// Searched after `PATH`, which often lacks them.
pub(super) const SBIN: &str = "/sbin:/usr/sbin:/usr/local/sbin";

/// As a `Probe` it is cheaper and can share a round trip, but must not leave a daemon behind.
#[derive(Clone, Debug, Default)]
pub struct Program {
    words: Vec<String>,
    environment: Vec<(String, String)>,
    folder: Option<HostPath>,
    stdin: Vec<u8>,
}

/// A program's output as text, without the line ends at its end.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_end_matches(['\r', '\n'])
        .to_owned()
}

/// An error that says what the program said, and gives the task `rc`, `stdout` and `stderr`.
pub fn failure(what: impl std::fmt::Display, output: &Output) -> Error {
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    let status = format!("exit status {}", output.status);
    let reason = [&stderr, &stdout]
        .into_iter()
        .find(|said| !said.is_empty())
        .unwrap_or(&status);
    Error::new(format!("{what}: {reason}"))
        .with_fields(map! { "rc" => output.status, "stdout" => &stdout, "stderr" => &stderr })
}

impl Program {
    pub fn new(name: impl Into<String>) -> Self {
        Self::default().arg(name)
    }

    pub fn arg(mut self, word: impl Into<String>) -> Self {
        self.words.push(word.into());
        self
    }

    pub fn args<S: AsRef<str>>(mut self, words: impl IntoIterator<Item = S>) -> Self {
        self.words
            .extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn arg_if(self, condition: bool, word: &str) -> Self {
        self.args(condition.then_some(word))
    }

    /// The flag and its value, if there is a value.
    pub fn option(self, flag: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.arg(flag).arg(value.to_string()),
            None => self,
        }
    }

    pub fn env(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn chdir(self, folder: impl Into<HostPath>) -> Self {
        Self {
            folder: Some(folder.into()),
            ..self
        }
    }

    /// The way to pass a secret: arguments show in process lists.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            stdin: bytes.into(),
            ..self
        }
    }

    /// The command line, for messages.
    pub fn line(&self) -> String {
        self.words.iter().map(|word| quote(word)).join(" ")
    }

    /// Shell text that ends in the program.
    fn script(&self) -> String {
        let variables = self
            .environment
            .iter()
            .map(|(name, value)| format!(" {name}={}", quote(value)))
            .join("");
        let enter = self
            .folder
            .iter()
            .map(|folder| format!("cd {} && ", folder.word()))
            .join("");
        format!(
            "export PATH=\"$PATH:{SBIN}\"{variables}; {enter}exec {}",
            self.line()
        )
    }

    /// Runs it, whatever its status. It runs in check mode too.
    pub async fn output(&self, context: &Context) -> Result<Output> {
        let command = Command {
            script: self.script(),
            environment: context.environment.clone(),
            stdin: self.stdin.clone(),
        };
        context.session()?.run(&command).await
    }

    /// Runs it, and fails unless it succeeds. It runs in check mode too.
    pub async fn run(&self, context: &Context) -> Result<Output> {
        self.succeeded(self.output(context).await?)
    }

    /// Fails unless this output of the program has status 0.
    pub fn succeeded(&self, output: Output) -> Result<Output> {
        if output.status == 0 {
            return Ok(output);
        }
        let line = self.line();
        Err(failure(format!("`{line}` failed"), &output).with_fields(map! { "cmd" => line }))
    }
}

impl Probe for Program {
    type Seen = Output;

    fn ask(&self, batch: &mut Batch) {
        let feed = if self.stdin.is_empty() {
            String::new()
        } else {
            super::source::printf(&self.stdin) + " | "
        };
        batch.add(&format!("{feed}({})", self.script()));
    }

    fn read(&self, replies: &mut Replies) -> Result<Output> {
        replies.take()
    }
}
