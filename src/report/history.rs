//! Past runs, and what undo would do to one.

use console::Style;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::plan::{change_line, on_hosts};
use super::{counted, lines::coloured};
use kspray_engine::history::{PastRun, Reversal};
use kspray_host::{Delta, Direction, Wording};

fn started(run: &PastRun) -> String {
    let local = |time: jiff::Timestamp| time.to_zoned_datetime(jiff::tz::TimeZone::system());
    (run.started()
        .map(|time| local(time).strftime("%Y-%m-%d %H:%M").to_string()))
    .unwrap_or_default()
}

fn outcome(run: &PastRun) -> &'static str {
    match run.exit_code {
        _ if run.is_undone() => "undone",
        _ if run.steps.iter().any(|step| step.is_undone) => "partly undone",
        None => "unfinished",
        Some(0) => "ok",
        Some(_) => "failed",
    }
}

pub fn table(runs: &[PastRun]) -> String {
    if runs.is_empty() {
        return "No run has changed anything yet.\n".into();
    }
    let row = |run: &PastRun| {
        let changes: usize = run.steps.iter().map(|step| step.deltas.len()).sum();
        let hosts = run.ways.iter().unique_by(|way| &way.target).count();
        let command = format!(
            "{} (in {})",
            run.header.command,
            run.header.folder.display()
        );
        [
            run.id.clone(),
            started(run),
            outcome(run).into(),
            hosts.to_string(),
            changes.to_string(),
            command,
        ]
    };
    let head = ["RUN", "STARTED", "OUTCOME", "HOSTS", "CHANGES", "COMMAND"].map(String::from);
    let mut out = String::new();
    for [id, started, outcome, hosts, changes, command] in
        [head].into_iter().chain(runs.iter().map(row))
    {
        let line =
            format!("{id:22}  {started:16}  {outcome:13}  {hosts:>5}  {changes:>7}  {command}");
        coloured(&mut out, &Style::new(), &line);
    }
    out
}

fn title(out: &mut String, verb: &str, run: &PastRun) {
    let title = format!(
        "{verb} {}: {}, started {}, {}",
        run.id,
        run.header.command,
        started(run),
        outcome(run)
    );
    coloured(out, &Style::new().bold(), &title);
}

pub fn changes(run: &PastRun) -> String {
    let mut by_host = IndexMap::<_, Vec<Wording>>::new();
    for step in &run.steps {
        let said = |text: &str| Wording {
            direction: Direction::Change,
            text: text.into(),
        };
        let wording = |delta: &Delta| match delta {
            Delta::Opaque(_) => said("do what kspray cannot tell"),
            _ if step.is_secret => said("make a change that `no_log` hides"),
            _ => delta.wording(),
        };
        let key = (&step.task, &*run.ways[step.way].target);
        by_host
            .entry(key)
            .or_default()
            .extend(step.deltas.iter().map(wording));
    }
    let mut groups = IndexMap::<_, IndexSet<&str>>::new();
    for ((task, host), changes) in by_host.into_iter().filter(|it| !it.1.is_empty()) {
        groups
            .entry((task, changes.into_iter().dedup().collect_vec()))
            .or_default()
            .insert(host);
    }
    let mut out = String::new();
    title(&mut out, "Run", run);
    for ((task, changes), hosts) in groups {
        out.push('\n');
        coloured(
            &mut out,
            &Style::new().bold(),
            &format!("{task}, {}", on_hosts(&hosts)),
        );
        changes
            .iter()
            .for_each(|change| change_line(&mut out, change));
    }
    out
}

pub fn undo_plan(run: &PastRun, all: &[Reversal]) -> String {
    let mut out = String::new();
    title(&mut out, "Undo", run);
    let mut groups = IndexMap::<_, IndexSet<&str>>::new();
    for reversal in all {
        let key = (reversal.changes(), &reversal.conflicts, &reversal.left);
        groups.entry(key).or_default().insert(&reversal.target);
    }
    for ((changes, conflicts, left), hosts) in groups {
        out.push('\n');
        coloured(
            &mut out,
            &Style::new().bold(),
            &on_hosts(&hosts).replacen("on", "On", 1),
        );
        changes
            .into_iter()
            .for_each(|change| change_line(&mut out, change));
        for what in left {
            coloured(
                &mut out,
                &Style::new().magenta(),
                &format!("  ? cannot take back {what}"),
            );
        }
        for what in conflicts {
            coloured(
                &mut out,
                &Style::new().red().bold(),
                &format!("  ! {what} has changed since"),
            );
        }
    }
    let sum = |count: fn(&Reversal) -> usize| all.iter().map(count).sum::<usize>();
    let (changes, left) = (
        counted(sum(|it| it.changes().len()), "change"),
        sum(|it| it.left.len()),
    );
    out += &format!(
        "\nUndo: {changes} on {}; {left} cannot be taken back.\n",
        counted(all.len(), "host")
    );
    if run.exit_code.is_none() {
        out += "The run was cut short, so a command that it had started is not listed.\n";
    }
    out
}
