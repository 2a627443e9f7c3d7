//! `cluster_step`: run a script when its input files have changed, as `make` would.
//!
//! The roles use it in place of handlers. What is owed is read from the host, so a run that dies
//! between writing a file and acting on it forgets nothing.

use itertools::Itertools;

use super::files;
use crate::kit::Kit;
use crate::script::{self, function};
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_host::Direction;

options! {
    /// Runs a script if its inputs changed since it last succeeded, or if its check fails.
    pub struct ClusterStep {
        /// Names the step's record on the host.
        name: String,
        /// The host's files that the result depends on.
        inputs: Vec<String>,
        /// A script that fails if the result is not in place.
        check: String = "",
        /// The script that does the work.
        run: String,
        /// A script that is polled afterwards until it succeeds.
        ready: String = "",
        /// A script whose output explains a failure.
        logs: String = "",
        /// The seconds to wait for `ready`.
        timeout: u64 = 300,
        /// What `run` starts or restarts, for a plan to name.
        restarts: Option<String>,
        /// Where `check` succeeds, run on one host at a time, and on no more after a failure.
        rolling: bool = false,
        /// With `rolling`, take turns also where `check` fails.
        rolling_start: bool = false,
        /// Leave the step on the host, which repeats it when it has renewed a certificate among the inputs.
        after_renewal: bool = false,
    }
}

impl ClusterStep {
    pub fn simple(name: &str, inputs: Vec<String>, check: String, run: String) -> Self {
        Self {
            name: name.into(),
            inputs,
            check,
            run,
            ready: String::new(),
            logs: String::new(),
            timeout: 0,
            restarts: None,
            rolling: false,
            rolling_start: false,
            after_renewal: false,
        }
    }
}

impl SharedModule for ClusterStep {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_step",
        "name: sysctl\ninputs: [/etc/sysctl.conf]\nrun: sysctl -p",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let name = quote(&self.name);
        let inputs = self.inputs.iter().map(|input| quote(input)).join(" ");
        let probe = function("check", &self.check) + &format!("step_state {name} {inputs}");
        let functions = function("run", &self.run)
            + &function("ready", &self.ready)
            + &function("logs", &self.logs);
        let script = format!("{functions}step_run {name} {} {inputs}", self.timeout);
        let mut outcome = Outcome::default();
        if self.after_renewal {
            let path = format!("/var/lib/kspray/restarts/{}", self.name);
            let again =
                format!("probe() {{\n{probe}\n}}\n[ \"$(probe)\" = stale ] || exit 0\n{script}\n");
            outcome.changed = files::send(context, vec![files::entry(&path, &again, true)])
                .await?
                .changed;
        }
        let state = script::ask(context, &format!("cannot check {}", self.name), &probe).await?;
        let is_planned = |input: &String| context.engine.is_behind_plan(Some(input));
        if state == "current" && !self.inputs.iter().any(is_planned) {
            return Ok(outcome);
        }
        outcome.changed = true;
        if context.check_mode {
            let (direction, text) = match &self.restarts {
                Some(what) if state == "absent" => (Direction::Change, format!("start {what}")),
                Some(what) => (Direction::Restart, format!("restart {what}")),
                None => (Direction::Change, format!("run the step {}", self.name)),
            };
            context.foretell(direction, text).await?;
            return Ok(outcome);
        }

        let attempt = format!("{} failed", self.name);
        if self.rolling && (self.rolling_start || state == "stale") {
            let mut failed_on = kit.turn.lock().await;
            if let Some(host) = &*failed_on {
                bail!(
                    "{} was left running as it is, since a restart failed on `{host}`",
                    self.name
                );
            }
            // Set first, so that a restart which is cut short counts as failed too.
            *failed_on = Some(context.host.clone());
            script::run(context, &attempt, &script).await?;
            *failed_on = None;
        } else {
            script::run(context, &attempt, &script).await?;
        }
        Ok(outcome)
    }
}
