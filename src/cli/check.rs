//! `kspray check`: all that a run would refuse, without connecting.

use std::process::ExitCode;

use clap::ValueEnum;

use super::project::ProjectArgs;
use crate::report::{self, counted};
use kspray_cluster::ClusterOptions;
use kspray_data::{Error, Result, warnings};
use kspray_project::playbook::Survey;
use kspray_template::Dialect;

#[derive(Clone, Debug, clap::Args)]
pub struct CheckArgs {
    /// Playbook files, or the names of built-in playbooks
    #[arg(value_name = "PLAYBOOK", default_value = "cluster")]
    playbooks: Vec<String>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    cluster: ClusterOptions,
}

pub fn run(args: &CheckArgs) -> Result<ExitCode> {
    let project = args.project.load_for(&args.playbooks, false)?;
    let (loader, _) = super::run::loader(&project, &args.cluster, true)?;
    report::print_warnings();
    let mut survey = Survey::of(&loader, &args.playbooks);
    let needs = [survey.needs(), project.templar.plugins().needs()].concat();
    // A run only warns of some of these problems; here each is listed once, as an error.
    let problems = &survey.problems;
    let is_listed = |warning: &Error| problems.iter().any(|it| it.message == warning.message);
    warnings::take()
        .iter()
        .filter(|warning| !is_listed(warning))
        .for_each(report::print_warning);
    if args.project.verbose > 0 {
        survey.unfollowed.iter().for_each(report::print_warning);
    }
    survey.doubts.iter().for_each(report::print_warning);
    for need in &needs {
        report::print(&format!("note: {}\n", report::describe(need)));
    }
    for problem in problems {
        report::print(&format!("error: {}\n", report::describe(problem)));
    }

    let unfollowed = match survey.unfollowed.len() {
        0 => String::new(),
        count => format!(
            "; could not see the tasks of {}, which only a run can resolve (-v lists them)",
            counted(count, "include")
        ),
    };
    let tasks = counted(survey.tasks.len(), "task");
    let found = counted(problems.len(), "problem");
    report::print(&format!("{tasks} checked, {found}{unfollowed}\n"));
    let all = || problems.iter().chain(&survey.doubts);
    let votes = |dialect: &Dialect| all().filter(|it| dialect.is_said_to_accept(it)).count();
    let wanted = Dialect::value_variants()
        .iter()
        .filter(|it| votes(it) > 0)
        .max_by_key(|it| votes(it));
    if let Some(dialect) = wanted {
        let is_certain = problems.iter().any(|it| dialect.is_said_to_accept(it));
        let (is, name) = (if is_certain { "is" } else { "seems" }, dialect.name());
        report::print(&format!(
            "This project {is} written for ansible-core {name}: give `--ansible-version {name}`, or set `ansible_version = {name}` under `[kspray]` in ansible.cfg.\n"
        ));
    }
    Ok(ExitCode::from(if problems.is_empty() { 0 } else { 4 }))
}
