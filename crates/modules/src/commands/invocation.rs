//! What the command modules share: where and whether a command runs, and its result.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::prelude::*;
use crate::system::common::given_path;
use kspray_contract::job::Record;
use kspray_host::platform::launch::command::{Obstacle, enter};
use kspray_host::platform::launch::job::Work;
use kspray_host::{Matches, text};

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

const NO_FOLDER: &str = "Unable to change directory before execution";

impl Guards {
    pub fn can_tell(&self) -> bool {
        given_path(&self.creates).is_some() || given_path(&self.removes).is_some()
    }

    /// One round trip without a fork, or none if there is nothing to ask.
    pub async fn excuse(&self, context: &Context) -> Result<Option<Excuse>> {
        if !self.can_tell() && !context.check_mode {
            return Ok(None);
        }
        let matches = |pattern: &HostPath| Matches(pattern.clone());
        let (creates, removes) = (given_path(&self.creates), given_path(&self.removes));
        let enter = self.folder().map(enter);
        let (entered, created, present) = context
            .probe(&(enter, creates.map(matches), removes.map(matches)))
            .await?;
        if let Some(Obstacle::NoFolder(reason)) = entered.flatten() {
            let fields = map! { "rc" => Value::Null, "stdout" => "", "stderr" => "" };
            return Err(Error::new(format!("{NO_FOLDER}: {reason}")).with_fields(fields));
        }
        let excuse = |seen: Option<(String, bool)>, exists| {
            let (path, _) = seen.filter(|(_, fits)| *fits == exists)?;
            Some(Excuse { path, exists })
        };
        Ok(excuse(created, true).or(excuse(present, false)))
    }

    pub fn folder(&self) -> Option<&HostPath> {
        given_path(&self.chdir)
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
        let stdout = format!("skipped, since {path} {state}");
        let message = format!("{verb} not run command since '{path}' {state}");
        self.not_run(0, &stdout, &message)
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
            "msg" => if failed { context.dialect().command_failure() } else { "" },
        };
        Outcome {
            failed,
            ..Outcome::new(true, fields)
        }
    }

    pub fn never_started(&self, output: &Output) -> Option<Outcome> {
        let program = self.cmd.one_or_many().first().cloned().unwrap_or_default();
        let refused = |errno: i64, reason| {
            let message = format!("Error executing command: [Errno {errno}] {reason}: '{program}'");
            self.not_run(errno, "", &message)
        };
        let outcome = match Obstacle::of(output)? {
            Obstacle::NoFolder(reason) => {
                self.not_run(Value::Null, "", &format!("{NO_FOLDER}: {reason}"))
            }
            Obstacle::NoProgram => refused(2, "No such file or directory"),
            Obstacle::MayNotRun => refused(13, "Permission denied"),
        };
        Some(outcome.failing())
    }
}
