//! Tasks with `async`: work that goes on beside the coming tasks, with a record on its host.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::RwLock;

use crate::prelude::*;
use kspray_data::{settings, warnings};
use kspray_host::platform::launch::job::{self, Work};

/// `I` is what a command's module needs to make a result of its output.
#[derive(Serialize, Deserialize)]
#[serde(tag = "format")]
pub enum Record<I = ()> {
    #[serde(rename = "started-1")]
    Started { invocation: I, limit: u64 },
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
}

impl<I: Serialize> Record<I> {
    fn bytes(&self) -> Result<Vec<u8>> {
        serde_json::to_vec(self).attempt(|| "cannot describe the job")
    }

    /// Stores it as that of a new job, and starts the host's part of the work.
    pub async fn start(&self, work: Option<Work>, context: &Context) -> Result<Outcome> {
        let number = fastrand::u64(..1_000_000_000_000);
        let id = format!("j{number}.{}", std::process::id());
        let (folder, record) = (folder_of(&id, context)?, self.bytes()?);
        let session = context.session()?;
        let folder = job::start(&folder, &record, work, &context.environment, &session).await?;
        Ok(Outcome::new(true, fields(&id, &folder, false)))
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

pub fn folder_of(id: &str, context: &Context) -> Result<HostPath> {
    if id.contains('/') || id.trim_matches('.').is_empty() {
        bail!("`{id}` is not a job's id");
    }
    let chosen = context.scope.variable("ansible_async_dir")?;
    let chosen = (chosen.map(|folder| folder.to_string()))
        .or_else(|| settings::ansible_async_dir.get(context.config()));
    let jobs = HostPath::expanding(chosen.unwrap_or("~/.ansible_async".into()));
    Ok(jobs.join(id))
}

pub fn fields(id: &str, folder: &str, finished: bool) -> Map {
    map! { "ansible_job_id" => id, "results_file" => folder, "started" => true, "finished" => finished }
}

/// Ansible says the one or the other, by who notices first.
pub fn too_late(limit: u64) -> String {
    format!("Timeout exceeded: async task did not complete within the requested time - {limit}s")
}

/// For a module whose logic is on the controller: does the work beside the coming tasks.
pub(crate) async fn start_beside(
    work: impl Future<Output = Result<Outcome>> + Send + 'static,
    limit: u64,
    context: &Context,
) -> Result<Outcome> {
    let seconds = limit.saturating_add(JOB_GRACE.as_secs());
    let deadline = Timestamp::now()
        .as_second()
        .saturating_add_unsigned(seconds);
    let record: Record = Record::Running { deadline };
    let started = record.start(None, context).await?;
    let running = context.jobs.0.clone().read_owned().await;
    let (session, epoch) = (context.session()?, context.scope.templar().epoch().clone());
    let folder = Value::from(started.fields.get("results_file")).to_string();
    tokio::spawn(async move {
        let ended = tokio::time::timeout(Duration::from_secs(limit), work).await;
        epoch.advance();
        let ended = ended.unwrap_or_else(|_| Err(Error::new(too_late(limit))));
        let record = Record::of(ended.unwrap_or_else(|error| Outcome::of_failure(&error)));
        let recorded = async { job::replace_record(&folder, &record.bytes()?, &session).await };
        if let Err(error) = recorded.await {
            warnings::warn(error.during(format!("cannot record the end of the job in {folder}")));
        }
        drop(running);
    });
    Ok(started)
}

/// The outcome of work that is over: as it is, or as a finished job if the task asked for one.
pub async fn record(outcome: Outcome, context: &Context) -> Result<Outcome> {
    if context.async_limit.is_none() || context.check_mode {
        return Ok(outcome);
    }
    Record::of(outcome).start(None, context).await
}
