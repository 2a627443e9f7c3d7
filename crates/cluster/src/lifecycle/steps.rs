//! `cluster_confirm` and `cluster_ensure`: steps that several operations share.

use crate::kit::Kit;
use crate::script::{function, run};
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

options! {
    /// Asks whether to go on, unless the run has `--yes` or `--check`.
    pub struct ClusterConfirm {
        /// For a question that `--yes` does not answer: the arguments that do.
        own_answer: Option<String>,
        /// The error, if nobody can be asked.
        refusal: String = "there is no terminal to ask whether to go on",
    }
}

impl SharedModule for ClusterConfirm {
    const ABOUT: About = About::new("kspray.cluster.cluster_confirm", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        if (kit.operation.yes && self.own_answer.is_none()) || context.check_mode {
            return Ok(Outcome::default());
        }
        let (prompter, is_script) = (context.prompter.clone(), kit.operation.yes);
        let ask = move || (!is_script).then(|| prompter.ask("Type yes to go on: ", false))?;
        let answer = tokio::task::spawn_blocking(ask).await;
        let refusal = match answer.attempt(|| "cannot ask")? {
            Some(answer) if answer.trim().eq_ignore_ascii_case("yes") => {
                return Ok(Outcome::default());
            }
            Some(_) => Error::new("the answer was not `yes`"),
            None => Error::new(&self.refusal).hint(format!(
                "answer with {}",
                self.own_answer.as_deref().unwrap_or("--yes")
            )),
        };
        Err(refusal.note("no host was changed"))
    }
}

options! {
    /// Runs a script unless another says that its work is done.
    pub struct ClusterEnsure {
        /// A script that changes nothing, and succeeds if there is nothing to do.
        done: String = "false",
        /// The script that does the work.
        run: String,
    }
}

impl Module for ClusterEnsure {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_ensure",
        "done: test -d /srv\nrun: mkdir /srv",
    );

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let work = if context.check_mode {
            ""
        } else {
            "work >&2\n[ $? = 0 ] || exit 1"
        };
        let functions = function("is_done", &self.done) + &function("work", &self.run);
        // Neither is called as a condition, which would switch off `set -e` inside it.
        let script =
            format!("{functions}is_done >/dev/null 2>&1\n[ $? = 0 ] && exit\n{work}\necho changed");
        let said = run(context, "the step failed", &script).await?;
        Ok(Outcome::new(said == "changed", Map::new()))
    }
}
