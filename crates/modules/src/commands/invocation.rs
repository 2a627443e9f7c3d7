//! What the command modules share: where and whether a command runs, and its result.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::prelude::*;
use kspray_contract::job::Record;
use kspray_host::platform::launch::job::Work;
use kspray_host::{Matches, text};

/// Ends the stderr of a request whose command never started.
const NO_FOLDER: &str = "kspray-7d1c9e42-no-folder";
const NO_PROGRAM: &str = "kspray-7d1c9e42-no-program";

options! {
    pub struct Guards {
        /// Change into this directory first.
        chdir: Option<HostPath>,
        /// Do nothing if this path or pattern exists.
        creates: Option<HostPath>,
        /// Do nothing unless this path or pattern exists.
        removes: Option<HostPath>,
    }
}

/// Why a command need not run.
pub struct Excuse {
    pub path: String,
    pub exists: bool,
}

impl Excuse {
    pub fn state(&self) -> &'static str {
        if self.exists {
            "exists"
        } else {
            "does not exist"
        }
    }
}

fn no_folder(reason: &[u8]) -> String {
    format!(
        "Unable to change directory before execution: {}",
        text(reason)
    )
}

fn given(path: &Option<HostPath>) -> Option<&HostPath> {
    path.as_ref().filter(|path| !path.as_str().is_empty())
}

impl Guards {
    pub fn can_tell(&self) -> bool {
        given(&self.creates).or(given(&self.removes)).is_some()
    }

    /// One round trip without a fork, or none if there is nothing to ask.
    pub async fn excuse(&self, context: &Context) -> Result<Option<Excuse>> {
        if !self.can_tell() && !context.check_mode {
            return Ok(None);
        }
        let matches = |pattern: &HostPath| Matches(pattern.clone());
        let (creates, removes) = (given(&self.creates), given(&self.removes));
        let enter = given(&self.chdir).map(|folder| Shell::new(format!("cd -P {}", folder.word())));
        let (entered, created, present) = context
            .probe(&(enter, creates.map(matches), removes.map(matches)))
            .await?;
        if let Some(output) = entered.filter(|output| output.status != 0) {
            let fields = map! { "rc" => Value::Null, "stdout" => "", "stderr" => "" };
            return Err(Error::new(no_folder(&output.stderr)).with_fields(fields));
        }
        let excuse = |seen: Option<(String, bool)>, exists| {
            let (path, _) = seen.filter(|(_, fits)| *fits == exists)?;
            Some(Excuse { path, exists })
        };
        Ok(excuse(created, true).or(excuse(present, false)))
    }

    /// Shell text that enters the folder. With `-P`, `..` is the real parent, also through a link.
    pub fn enter(&self) -> String {
        let enter = |folder: &HostPath| {
            format!(
                "cd -P {} || {{ printf {NO_FOLDER} >&2; exit 1; }}\n",
                folder.word()
            )
        };
        given(&self.chdir).map(enter).unwrap_or_default()
    }

    /// Shell text that enters the folder and becomes the program, which is never one built into the shell.
    /// Not every shell lives on after a failed `exec`, so it looks first.
    pub fn script(&self, line: &str) -> String {
        format!(
            r#"{}set -- {line}
ks_try() {{ [ -f "$1" ] && [ -x "$1" ] && shift && exec "$@"; }}
case $1 in */*) ks_try "$1" "$@";; *) set -f; IFS=:; for ks_dir in $PATH; do ks_try "${{ks_dir:-.}}/$1" "$@"; done;; esac
printf {NO_PROGRAM} >&2; case $1 in */*) [ ! -e "$1" ] || exit 126;; esac; exit 127"#,
            self.enter()
        )
    }
}

/// What is needed to turn a command's output into a result. A job keeps it on the host.
#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub cmd: Value,
    pub strip_empty_ends: bool,
}

impl Invocation {
    pub async fn start_job(self, work: Work, context: &Context) -> Result<Outcome> {
        let (invocation, limit) = (self, work.limit);
        let record = Record::Started { invocation, limit };
        record.start(Some(work), context).await
    }

    pub fn not_run(&self, rc: impl Into<Value>, stdout: &str, message: &str) -> Outcome {
        Outcome::unchanged(map! {
            "cmd" => &self.cmd,
            "rc" => rc.into(),
            "stdout" => stdout,
            "stderr" => "",
            "start" => Value::Null,
            "end" => Value::Null,
            "delta" => Value::Null,
            "msg" => message,
        })
    }

    pub fn excused(&self, excuse: &Excuse, check_mode: bool) -> Outcome {
        let (path, state) = (&excuse.path, excuse.state());
        let verb = if check_mode { "Would" } else { "Did" };
        self.not_run(
            0,
            &format!("skipped, since {path} {state}"),
            &format!("{verb} not run command since '{path}' {state}"),
        )
    }

    pub fn finished(
        &self,
        output: &Output,
        [start, end]: [Timestamp; 2],
        context: &Context,
    ) -> Outcome {
        if let Some(outcome) = self.never_started(output) {
            return outcome;
        }
        let shown = |bytes: &[u8]| {
            if self.strip_empty_ends {
                text(bytes)
            } else {
                String::from_utf8_lossy(bytes).into_owned()
            }
        };
        let clock = |time: Timestamp| {
            time.to_zoned_datetime(jiff::tz::TimeZone::system())
                .strftime("%Y-%m-%d %H:%M:%S%.6f")
                .to_string()
        };
        let took = end.duration_since(start);
        let (seconds, failed) = (took.as_secs(), output.status != 0);
        let fields = map! {
            "cmd" => &self.cmd,
            "rc" => output.status,
            "stdout" => shown(&output.stdout),
            "stderr" => shown(&output.stderr),
            "start" => clock(start),
            "end" => clock(end),
            "delta" => format!("{}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60, took.subsec_micros()),
            "msg" => if failed { context.scope.templar().dialect().command_failure() } else { "" },
        };
        Outcome {
            failed,
            ..Outcome::new(true, fields)
        }
    }

    pub fn never_started(&self, output: &Output) -> Option<Outcome> {
        let failed = |rc: Value, message: String| Outcome {
            failed: true,
            ..self.not_run(rc, "", &message)
        };
        if let Some(reason) = output.stderr.strip_suffix(NO_FOLDER.as_bytes()) {
            return Some(failed(Value::Null, no_folder(reason)));
        }
        output.stderr.ends_with(NO_PROGRAM.as_bytes()).then(|| {
            let program = self.cmd.one_or_many().first().cloned().unwrap_or_default();
            let (errno, reason) = if output.status == 127 {
                (2, "No such file or directory")
            } else {
                (13, "Permission denied")
            };
            failed(
                errno.into(),
                format!("Error executing command: [Errno {errno}] {reason}: '{program}'"),
            )
        })
    }
}
