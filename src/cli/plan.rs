//! `kspray plan` and `kspray drift`: what a run would change.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::launch::{FAILED, INTERRUPTED, UNREACHABLE};
use super::plan_file::PlanFile;
use super::project::Project;
use super::run::{Ready, RunArgs};
use crate::report::{self, drift::Drift, plan::Overview};
use kspray_data::error::Attempt;
use kspray_data::{Result, files};
use kspray_engine::Intent;
use kspray_engine::planning::{Forecast, Planner, Verdict};

const DRIFTED: u8 = 10;
const UNKNOWN: u8 = 11;

#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  kspray plan site.yml -i hosts.ini -o site.plan && kspray apply site.plan"
)]
pub struct PlanArgs {
    /// Save the plan for `kspray apply`
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
    /// Print the plan as Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 clean, 10 drifted, 11 unknown")]
pub struct DriftArgs {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write metrics to this file, for node_exporter's textfile collector
    #[arg(long, value_name = "FILE")]
    prometheus: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

/// Walks the playbooks without changing anything. `None` if that is interrupted.
pub fn foresee(
    mut ready: Ready,
    project: &Project,
    earlier: Option<&Forecast>,
) -> Result<Option<Arc<Planner>>> {
    let (launch, is_cluster) = (&mut ready.launch, !project.built_in.is_empty());
    let planner = Planner::new(earlier, is_cluster);
    (launch.store.write().magic).insert("ansible_check_mode", is_cluster);
    launch.engine.intent = Intent::Plan(planner.clone());
    launch.engine.diff = true;
    launch.report.is_silent = true;
    kspray_template::share_renders(false);
    let code = ready
        .launch
        .run(ready.loader, &ready.playbooks, |_, _| Ok(false))?;
    kspray_template::share_renders(true);
    Ok((code != INTERRUPTED).then_some(planner))
}

fn load(args: &RunArgs) -> Result<(Project, Ready)> {
    if let Some(flag) = args.flag_for_runs_only() {
        return Err(super::usage(format!("a plan cannot be made with {flag}")));
    }
    let project = args.load()?;
    let ready = args.prepare(&project, true)?;
    Ok((project, ready))
}

pub fn plan(args: &PlanArgs) -> Result<ExitCode> {
    let (project, ready) = load(&args.run)?;
    let context = ready.launch.report.diff_context;
    let Some(planner) = foresee(ready, &project, None)? else {
        return Ok(INTERRUPTED.into());
    };
    let forecast = planner.forecast();
    let overview = Overview::of(&forecast, context);
    report::print(&match (args.json, args.markdown) {
        (true, _) => overview.json(),
        (_, true) => overview.markdown(),
        _ => overview.text(),
    });
    let codes = forecast.entries.iter().map(|entry| match entry.verdict {
        Verdict::Unreachable(_) => UNREACHABLE,
        Verdict::Fails(_) => FAILED,
        _ => 0,
    });
    let code = codes.max().unwrap_or(0);
    match &args.out {
        Some(path) if code == 0 => PlanFile::new(&args.run, &project, &planner).write(path)?,
        Some(_) => report::print_hint("the plan is not saved, since the run would fail"),
        None => {}
    }
    Ok(code.into())
}

pub fn drift(args: &DriftArgs) -> Result<ExitCode> {
    let (project, ready) = load(&args.run)?;
    let Some(planner) = foresee(ready, &project, None)? else {
        return Ok(INTERRUPTED.into());
    };
    let drift = Drift::of(&planner.forecast());
    report::print(&match args.json {
        true => drift.json(),
        false => drift.text(),
    });
    if let Some(path) = &args.prometheus {
        let metrics = drift.prometheus(&args.run.playbooks.join(" "));
        super::plan_file::replace(path, &metrics, 0o644)
            .attempt(|| format!("cannot write {}", files::shown(path)))?;
    }
    Ok(match (drift.has_drifted(), drift.is_known()) {
        (true, _) => DRIFTED.into(),
        (_, false) => UNKNOWN.into(),
        _ => ExitCode::SUCCESS,
    })
}
