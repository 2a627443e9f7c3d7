//! `kspray undo`: takes a run back.

use std::collections::HashSet;
use std::process::ExitCode;
use std::sync::Arc;

use super::connection::ConnectionArgs;
use super::launch::{FAILED, UNREACHABLE};
use super::project::ProjectArgs;
use crate::report::{self, Terminal};
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result, bail, files};
use kspray_engine::HostSettings;
use kspray_engine::history::{PastRun, Reversal, Reversals, Step};
use kspray_host::remote::{Pool, Prompter};
use kspray_project::vars::Subject;

const CHANGED_SINCE: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// A run's name, or its start or end [default: the last one in this folder that is not undone]
    run: Option<String>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Only show what would be undone
    #[arg(short = 'C', long, conflicts_with = "yes")]
    check: bool,
    /// Leave what has changed since the run, and undo the rest
    #[arg(long)]
    keep_changed: bool,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

fn last_run() -> Result<PastRun> {
    let here = files::normalize(".".as_ref());
    for id in PastRun::ids() {
        let run = PastRun::read(&id)?;
        if run.header.folder == here && !run.is_undone() {
            return Ok(run);
        }
    }
    Err(Error::new("no run in this folder is left to undo")
        .hint("`kspray history` lists the runs of all folders"))
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let id = args.run.as_deref().map_or_else(last_run, PastRun::find)?.id;
    let (mut reversals, run) = Reversals::lock(&id)?;
    if run.is_undone() {
        report::print(&format!("The run {id} is undone already.\n"));
        return Ok(ExitCode::SUCCESS);
    }
    let mut options = args.project.clone();
    if options.inventory.is_empty() {
        let folder = &run.header.folder;
        let shown = folder.display();
        std::env::set_current_dir(folder)
            .attempt(|| format!("cannot enter {shown}, where the run was started"))
            .map_err(|error| error.hint("name the inventory with -i"))?;
        options.inventory.clone_from(&run.header.inventory);
    }
    let mut project = options.load(false)?;
    if let Some(folder) = run.header.playbook_folder.as_ref().filter(|it| it.is_dir()) {
        project
            .inventory
            .set_playbook_dir(folder, &project.templar)?;
    }
    let (inventory, mut store) = (&project.inventory, project.store()?);
    store.connection_defaults = args.connection.defaults(&project.config)?;
    let (store, pool) = (Arc::new(store), Pool::new(Arc::new(Terminal)));
    let chosen = (project.limit.as_ref())
        .map(|hosts| HashSet::<_>::from_iter(hosts.iter().map(|it| &**inventory.name(*it))));
    let is_wanted = |step: &Step| chosen.as_ref().is_none_or(|it| it.contains(&*step.host));
    let reach = |way: usize| {
        let way = &run.ways[way];
        let subject = inventory
            .find(&way.target)
            .map_or(Subject::Stranger, Subject::Host);
        let others = HostSettings::of_subject(&store, subject, &project.templar);
        pool.session(&way.target, &way.settings(&others))
    };
    super::block_on(async {
        reversals.find(&run, is_wanted, reach).await;
        let code = decide_and_perform(args, &run, &mut reversals).await;
        pool.close().await;
        code.map(ExitCode::from)
    })
}

/// Prints each machine's errors.
fn exit_code(all: &[Reversal]) -> u8 {
    let mut code = 0;
    for reversal in all {
        for error in &reversal.errors {
            report::print_error(&error.clone().during(&reversal.target));
            code = code.max(match error.kind {
                Kind::Unreachable => UNREACHABLE,
                _ => FAILED,
            });
        }
    }
    code
}

async fn decide_and_perform(args: &Args, run: &PastRun, reversals: &mut Reversals) -> Result<u8> {
    let code = exit_code(&reversals.all);
    if code != 0 {
        report::print_hint("no host was changed; `--limit` leaves some out");
        return Ok(code);
    }
    report::print(&report::history::undo_plan(run, &reversals.all));
    if !args.keep_changed && reversals.all.iter().any(|it| !it.conflicts.is_empty()) {
        let message = "undo would overwrite what has changed since the run, so no host was changed";
        let hint = "undo the later runs first, or leave those things with --keep-changed";
        report::print_error(&Error::new(message).hint(hint));
        return Ok(CHANGED_SINCE);
    }
    if args.check {
        return Ok(0);
    }
    if !args.yes && reversals.all.iter().any(|it| !it.changes().is_empty()) {
        let Some(answer) = Terminal.ask("Undo this? [y/N] ", false) else {
            let error = super::usage("there is no terminal to ask, so no host was changed");
            return Err(error.hint("add --yes"));
        };
        if !["y", "yes"].contains(&&*answer.trim().to_lowercase()) {
            bail!("no host was changed");
        }
    }
    let known = Vec::from_iter(reversals.all.iter().map(|it| it.left.len()));
    reversals.perform().await;
    for (reversal, known) in reversals.all.iter().zip(known) {
        for what in &reversal.left[known..] {
            report::print_warning(&Error::new(format!("{}: left {what}", reversal.target)));
        }
    }
    let code = exit_code(&reversals.all);
    let (id, hosts) = (&run.id, report::counted(reversals.all.len(), "host"));
    match code {
        0 => report::print(&format!("Undone on {hosts}.\n")),
        _ => report::print_hint(&format!("`kspray undo {id}` goes on with what is left")),
    }
    Ok(code)
}
