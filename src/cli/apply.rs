//! `kspray apply`: makes a saved plan again, and runs it if nothing differs.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;

use super::launch::INTERRUPTED;
use super::plan::{PlanArgs, foresee};
use super::plan_file::{Inputs, PlanFile};
use super::usage;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, files};
use kspray_engine::Intent;
use kspray_engine::planning::Warrant;

const STALE: u8 = 3;
const MOST_SHOWN: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// The file that `kspray plan -o` wrote
    plan: PathBuf,
    /// Further options of `kspray run`, such as -e or --undo-on-failure
    #[arg(
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "OPTION"
    )]
    options: Vec<String>,
}

#[derive(Parser)]
#[command(
    name = "kspray apply",
    no_binary_name = true,
    args_override_self = true,
    infer_long_args = true
)]
struct Saved {
    #[command(flatten)]
    args: PlanArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let plan = PlanFile::read(&args.plan)?;
    let saved = Saved::parse_from(plan.arguments.iter().chain(&args.options));
    let run = saved.args.run;
    if let Some(flag) = run.flag_for_runs_only() {
        return Err(usage(format!("a plan cannot be applied with {flag}")));
    }
    // Another checkout of the project may apply it.
    let is_here = |name: &String| Path::new(name).is_relative() && Path::new(name).exists();
    if !run.playbooks.iter().all(is_here) {
        let folder = plan.folder.display();
        std::env::set_current_dir(&plan.folder)
            .attempt(|| format!("cannot enter {folder}, where the plan was made"))?;
    }
    let project = run.load()?;
    let is_missing = |name: &&String| !project.extra_vars.contains(name);
    if let Some(name) = plan.withheld.iter().find(is_missing) {
        let message = format!("the plan does not hold `{name}`, which may be secret");
        let file = files::shown(&args.plan);
        let hint = format!("give it again: kspray apply {file} -e {name}=VALUE");
        return Err(usage(message).hint(hint));
    }
    let (salt, answers) = (&plan.forecast.salt, Some(Arc::default()));
    let mut again = run.prepare(&project, true)?;
    again.launch.engine.answers.clone_from(&answers);
    // An edited playbook must not get as far as its `check_mode: false` tasks.
    let mut differences = plan.inputs.differences(&Inputs::of(&project, salt));
    if differences.is_empty() {
        let Some(planner) = foresee(again, &project, Some(&plan.forecast))? else {
            return Ok(INTERRUPTED.into());
        };
        let now = planner.forecast();
        differences = plan.inputs.differences(&Inputs::of(&project, salt));
        differences.extend(plan.forecast.drift(&now));
        differences.extend(plan.forecast.differences(&now));
    }
    if !differences.is_empty() {
        let more = differences.len().saturating_sub(MOST_SHOWN);
        differences.truncate(MOST_SHOWN);
        differences.extend((more > 0).then(|| format!("and {more} more")));
        let error = Error::new("the plan no longer holds, and no host was changed");
        let error = differences.into_iter().fold(error, Error::note);
        crate::report::print_error(&error.hint("make a new plan"));
        return Ok(STALE.into());
    }
    let mut ready = run.prepare(&project, false)?;
    ready.launch.engine.intent = Intent::Apply(Warrant::new(&plan.forecast));
    ready.launch.engine.answers = answers;
    run.launch_on(&project, ready, "apply")
}
