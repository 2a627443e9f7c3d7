//! A host's program, with its arguments.

use super::HostPath;
use crate::remote::{Output, quote};
use kspray_data::{Error, Result, map};

/// As a `Probe` it is cheaper and can share a round trip, but must not leave a daemon behind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    /// As the shell reads them.
    words: Vec<String>,
    pub(crate) environment: Vec<(String, String)>,
    pub(crate) folder: Option<HostPath>,
    pub(crate) stdin: Vec<u8>,
    pub(crate) umask: Option<String>,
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

impl Output {
    /// The `failure` of `attempt`, unless the status is 0.
    pub fn or_fail(self, attempt: impl std::fmt::Display) -> Result<Self> {
        match self.status {
            0 => Ok(self),
            _ => Err(failure(attempt, &self)),
        }
    }
}

impl Program {
    pub fn new(name: impl Into<String>) -> Self {
        Self::default().arg(name)
    }

    pub fn arg(mut self, word: impl Into<String>) -> Self {
        self.words.push(quote(&word.into()));
        self
    }

    /// An argument in which the host expands `~` and variables.
    pub fn path(mut self, path: &HostPath) -> Self {
        self.words.push(path.word());
        self
    }

    pub fn args<S: AsRef<str>>(mut self, words: impl IntoIterator<Item = S>) -> Self {
        self.words
            .extend(words.into_iter().map(|word| quote(word.as_ref())));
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
        let folder = Some(folder.into());
        Self { folder, ..self }
    }

    pub fn umask(self, umask: Option<String>) -> Self {
        Self { umask, ..self }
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
        self.words.join(" ")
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
