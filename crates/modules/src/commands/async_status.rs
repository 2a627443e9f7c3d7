//! `async_status`: how a job is doing.

use super::job::Job;
use crate::prelude::*;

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

impl Module for AsyncStatus {
    const ABOUT: About = About::new(
        "ansible.builtin.async_status",
        "jid: \"{{ started.ansible_job_id }}\"",
    )
    .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let job = Job::with_id(&self.jid, context)?;
        if self.mode == Action::Status {
            return job.status(context).await;
        }
        let found = context.probe(&Look::at(&job.folder)).await?;
        if !found.exists() {
            return Err(job.unknown(&found.path));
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
