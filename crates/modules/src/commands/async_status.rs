//! `async_status`: how a job is doing.

use jiff::Timestamp;

use super::invocation::Invocation;
use crate::foreign::outcome_of;
use crate::prelude::*;
use kspray_contract::job::{self, Record};
use kspray_host::Expansion;
use kspray_host::platform::launch::job::{RECORD, ending};

options! {
    /// Gives the state of a task that was started with `async`, and its result once it has ended.
    pub struct AsyncStatus {
        /// The `ansible_job_id` in that task's result.
        jid: String,
        /// `cleanup` removes the job's files.
        mode: Action = "status",
    }
}

choices! {
    pub enum Action {
        Status = "status",
        Cleanup = "cleanup",
    }
}

built_in!(AsyncStatus);

impl Module for AsyncStatus {
    const ABOUT: About = About::new(
        "ansible.builtin.async_status",
        "jid: \"{{ started.ansible_job_id }}\"",
    )
    .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let folder = job::folder_of(&self.jid, context)?;
        if self.mode == Action::Status {
            return self.status(&folder, context).await;
        }
        let found = context.probe(&Look::at(&folder)).await?;
        if !found.exists() {
            return Err(self.unknown(&found.path));
        }
        let mut plan = Plan::reporting(
            map! { "ansible_job_id" => &self.jid, "erased" => &found.path, "started" => true, "finished" => false, "stdout" => "", "stderr" => "" },
        );
        plan.remove(&found);
        Ok(Outcome {
            changed: false,
            ..plan.apply(context).await?
        })
    }
}

impl AsyncStatus {
    fn fields(&self, folder: &str, finished: bool) -> Map {
        let mut fields = job::fields(&self.jid, folder, finished);
        fields.merge(&map! { "stdout" => "", "stderr" => "" });
        fields
    }

    fn unknown(&self, folder: &str) -> Error {
        Error::new("could not find job").with_fields(self.fields(folder, true))
    }

    async fn status(&self, folder: &HostPath, context: &Context) -> Result<Outcome> {
        let record = Content::of(folder.join(RECORD));
        let probe = (Expansion(folder.clone()), record, ending(folder));
        let (folder, record, (end, printed)) = context.probe(&probe).await?;
        let record = record.ok_or_else(|| self.unknown(&folder))?;
        let record: Record<Invocation> = serde_json::from_slice(&record)
            .attempt(|| format!("cannot read the job in {folder}"))?;
        let outcome = match (&record, end) {
            (
                Record::Finished {
                    fields,
                    changed,
                    failed,
                },
                _,
            ) => Outcome {
                failed: *failed,
                ..Outcome::new(*changed, fields.as_map().cloned().unwrap_or_default())
            },
            (Record::Running { deadline }, _) if Timestamp::now().as_second() > *deadline => {
                Outcome::of_failure(&Error::new("the job ended with the run that started it"))
            }
            (Record::Started { limit, .. } | Record::Module { limit }, Some(end)) => {
                let status = end.status;
                let output = Output { status, ..printed };
                let mut outcome = match &record {
                    Record::Started { invocation, .. } => {
                        invocation.finished(&output, end.times, context)
                    }
                    _ => outcome_of(&output, context),
                };
                if end.is_late {
                    outcome.changed = false;
                    outcome.fields.insert("msg", job::too_late(*limit));
                }
                outcome
            }
            _ => return Ok(Outcome::unchanged(self.fields(&folder, false))),
        };
        let mut fields = self.fields(&folder, true);
        fields.merge(&outcome.fields);
        Ok(Outcome { fields, ..outcome })
    }
}
