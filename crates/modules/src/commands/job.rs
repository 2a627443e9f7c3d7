//! Commands that outlive the connection. Each has a private folder on the host.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::RwLock;

use super::invocation::Invocation;
use crate::foreign::outcome_of;
use crate::prelude::*;
use kspray_data::{settings, speculation, warnings};
use kspray_host::platform::printf;
use kspray_host::remote::Command;
use kspray_host::{failure, text};

/// Starts a program in a session of its own. macOS has Perl and no `setsid`.
const DETACHED: &str = r#"detached() { command -v setsid >/dev/null && exec setsid "$@"; exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@"; }
"#;

/// The file `job.json`.
#[derive(Serialize, Deserialize)]
#[serde(tag = "format")]
enum Record {
    #[serde(rename = "started-1")]
    Started { invocation: Invocation, limit: u64 },
    /// A module that is not built in, which prints its result.
    #[serde(rename = "module-1")]
    Module { limit: u64 },
    /// A built-in module, which the controller runs. It has until this second.
    #[serde(rename = "running-1")]
    Running { deadline: i64 },
    /// Work of the controller's that is over.
    #[serde(rename = "finished-1")]
    Finished {
        fields: Value,
        changed: bool,
        failed: bool,
    },
}

impl Record {
    fn of(outcome: Outcome) -> Self {
        Self::Finished {
            fields: outcome.fields.into(),
            changed: outcome.changed,
            failed: outcome.failed,
        }
    }

    /// Shell text.
    fn printed(&self) -> Result<String> {
        Ok(printf(
            &serde_json::to_vec(self).attempt(|| "cannot describe the job")?,
        ))
    }
}

/// How long after its limit a job's end may take to be recorded.
pub const JOB_GRACE: Duration = Duration::from_secs(10);

/// The jobs whose logic is on the controller, so that the run must not end before them.
#[derive(Clone, Default)]
pub struct Jobs(Arc<RwLock<()>>);

impl Jobs {
    pub fn are_running(&self) -> bool {
        self.0.try_write().is_err()
    }

    pub async fn finish(&self) {
        drop(self.0.write().await);
    }
}

pub struct Job {
    id: String,
    pub folder: HostPath,
}

impl Job {
    pub fn with_id(id: &str, context: &Context) -> Result<Self> {
        if id.contains('/') || id.trim_matches('.').is_empty() {
            bail!("`{id}` is not a job's id");
        }
        let chosen = context.scope.variable("ansible_async_dir")?;
        let chosen = (chosen.map(|folder| folder.to_string()))
            .or_else(|| settings::ansible_async_dir.get(context.scope.templar().config()));
        let jobs = HostPath::expanding(chosen.unwrap_or("~/.ansible_async".into()));
        Ok(Self {
            id: id.into(),
            folder: jobs.join(id),
        })
    }

    fn new(context: &Context) -> Result<Self> {
        let number = fastrand::u64(..1_000_000_000_000);
        Self::with_id(&format!("j{number}.{}", std::process::id()), context)
    }

    /// Makes the job's folder, which `script` then knows as `$job`.
    async fn create(&self, record: &Record, script: &str, context: &Context) -> Result<Outcome> {
        let (record, folder) = (record.printed()?, self.folder.word());
        let script = format!(
            r#"job={folder}; case $job in /*) ;; *) job=$PWD/$job;; esac
            (umask 077 && mkdir -p "$job" && {record} >"$job/job.json") || exit; printf %s "$job"
            {script}"#
        );
        let command = Command {
            script,
            environment: context.environment.clone(),
            ..Command::default()
        };
        let output = context.session()?.run(&command).await?;
        if output.status != 0 {
            return Err(failure("cannot start the job", &output));
        }
        Ok(Outcome::new(
            true,
            self.fields(&text(&output.stdout), false),
        ))
    }

    fn fields(&self, folder: &str, finished: bool) -> Map {
        map! { "ansible_job_id" => &self.id, "results_file" => folder, "started" => true, "finished" => finished }
    }

    fn status_fields(&self, folder: &str, finished: bool) -> Map {
        let mut fields = self.fields(folder, finished);
        fields.merge(&map! { "stdout" => "", "stderr" => "" });
        fields
    }

    pub fn unknown(&self, folder: &str) -> Error {
        Error::new("could not find job").with_fields(self.status_fields(folder, true))
    }

    /// One round trip.
    pub async fn status(&self, context: &Context) -> Result<Outcome> {
        let folder = self.folder.word();
        let ended = |file: &str| Shell::new(format!(r#"[ "$ended" ] && cat {folder}/{file}"#));
        let place = Shell::new(format!(
            r#"printf %s {folder}; ended=; [ ! -e {folder}/end ] || ended=yes"#
        ));
        let record = Content::of(self.folder.join("job.json"));
        let probe = (
            place,
            record,
            ended("end"),
            ended("stdout"),
            ended("stderr"),
            Exists::at(self.folder.join("late")),
        );
        let (place, record, end, stdout, stderr, is_late) = context.probe(&probe).await?;
        let (folder, end) = (text(&place.stdout), text(&end.stdout));
        let record = record.ok_or_else(|| self.unknown(&folder))?;
        let unreadable = || format!("cannot read the job in {folder}");
        let outcome = match serde_json::from_slice(&record).attempt(unreadable)? {
            Record::Finished {
                fields,
                changed,
                failed,
            } => Outcome {
                failed,
                ..Outcome::new(changed, fields.as_map().cloned().unwrap_or_default())
            },
            Record::Running { deadline } if Timestamp::now().as_second() > deadline => {
                Outcome::of_failure(&Error::new("the job ended with the run that started it"))
            }
            Record::Running { .. } => {
                return Ok(Outcome::unchanged(self.status_fields(&folder, false)));
            }
            _ if end.is_empty() => {
                return Ok(Outcome::unchanged(self.status_fields(&folder, false)));
            }
            ref record @ (Record::Started { limit, .. } | Record::Module { limit }) => {
                let words = end.split_whitespace().collect_array();
                let [status, start, end] = words.attempt(unreadable)?;
                let time = |printed| moment(printed).attempt(unreadable);
                let output = Output {
                    status: status.parse().attempt(unreadable)?,
                    stdout: stdout.stdout,
                    stderr: stderr.stdout,
                };
                let mut outcome = match record {
                    Record::Started { invocation, .. } => {
                        invocation.finished(&output, [time(start)?, time(end)?], context)
                    }
                    _ => outcome_of(&output, context),
                };
                if is_late {
                    outcome.changed = false;
                    outcome.fields.insert("msg", too_late(limit));
                }
                outcome
            }
        };
        let mut fields = self.status_fields(&folder, true);
        fields.merge(&outcome.fields);
        Ok(Outcome { fields, ..outcome })
    }

    /// `work` finds a copy of the folder `files` as `$files`.
    async fn start(
        record: &Record,
        work: &str,
        files: Option<&str>,
        limit: u64,
        context: &Context,
    ) -> Result<Outcome> {
        let watcher = format!(
            "limit={limit} work={}\n{}",
            quote(work),
            DETACHED.to_owned() + include_str!("job.sh")
        );
        let copy = files
            .map(|files| format!(r#"cp -R {} "$job/files" && "#, quote(files)))
            .unwrap_or_default();
        // The text goes through a pipe, so that it is in no file and no process list.
        // The inner `&` comes after `detached`, so that the job has left this session when the request ends.
        let script = format!(
            r#"{DETACHED}{copy}printf %s {} | detached sh -c 'job=$1 text=$(cat); eval "$text" &' sh "$job" >/dev/null 2>&1"#,
            quote(&watcher)
        );
        Self::new(context)?.create(record, &script, context).await
    }
}

/// What `date +%s.%N` printed. That of BSD or busybox may not know `%N`.
fn moment(printed: &str) -> Option<Timestamp> {
    let (second, fraction) = printed.split_once('.').unwrap_or((printed, ""));
    Timestamp::new(second.parse().ok()?, fraction.parse().unwrap_or(0)).ok()
}

/// Ansible says the one or the other, by who notices first.
fn too_late(limit: u64) -> String {
    format!("Timeout exceeded: async task did not complete within the requested time - {limit}s")
}

pub(super) async fn start_command(
    invocation: Invocation,
    command: Command,
    files: Option<&str>,
    limit: u64,
    context: &Context,
) -> Result<Outcome> {
    let work = match command.stdin.is_empty() {
        true => command.script,
        false => format!("{} | {{ {}\n}}", printf(&command.stdin), command.script),
    };
    Job::start(
        &Record::Started { invocation, limit },
        &work,
        files,
        limit,
        context,
    )
    .await
}

pub async fn start_module(
    script: String,
    files: &str,
    limit: u64,
    context: &Context,
) -> Result<Outcome> {
    Job::start(
        &Record::Module { limit },
        &script,
        Some(files),
        limit,
        context,
    )
    .await
}

/// For a module whose logic is on the controller: does the work beside the coming tasks.
pub async fn start_beside(
    work: impl Future<Output = Result<Outcome>> + Send + 'static,
    limit: u64,
    context: &Context,
) -> Result<Outcome> {
    let job = Job::new(context)?;
    let seconds = limit.saturating_add(JOB_GRACE.as_secs());
    let deadline = Timestamp::now()
        .as_second()
        .saturating_add_unsigned(seconds);
    let started = job
        .create(&Record::Running { deadline }, "", context)
        .await?;
    let (running, session) = (
        context.jobs.0.clone().read_owned().await,
        context.session()?,
    );
    let folder = quote(
        started
            .fields
            .get("results_file")
            .and_then(Value::as_str)
            .unwrap_or_default(),
    );
    let conclude = async move {
        let ended = tokio::time::timeout(Duration::from_secs(limit), work).await;
        speculation::outdate_reads();
        let ended = ended.unwrap_or_else(|_| Err(Error::new(too_late(limit))));
        let record =
            Record::of(ended.unwrap_or_else(|error| Outcome::of_failure(&error))).printed()?;
        // A task may have cleaned the job up.
        let script = format!(
            "cd {folder} 2>/dev/null || exit 0; umask 077; {record} >ending && mv ending job.json"
        );
        let output = session.script(&script).await?;
        (output.status == 0)
            .then_some(())
            .ok_or_else(|| failure("the host refused", &output))
    };
    tokio::spawn(async move {
        if let Err(error) = conclude.await {
            warnings::warn(error.during(format!("cannot record the end of the job {}", job.id)));
        }
        drop(running);
    });
    Ok(started)
}

/// The outcome of work that is over: as it is, or as a finished job if the task asked for one.
pub(super) async fn record(outcome: Outcome, context: &Context) -> Result<Outcome> {
    if context.async_limit.is_none() || context.check_mode {
        return Ok(outcome);
    }
    Job::new(context)?
        .create(&Record::of(outcome), "", context)
        .await
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_moment_keeps_its_fraction_where_date_has_one() {
        let milliseconds = |printed| super::moment(printed).unwrap().as_millisecond();
        assert_eq!(milliseconds("7.050000000"), 7050);
        for whole in ["7", "7.", "7.N", "7.%N"] {
            assert_eq!(milliseconds(whole), 7000);
        }
    }
}
