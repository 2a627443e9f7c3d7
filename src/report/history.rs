//! Past runs, and what undo would do to one.

use console::Style;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::counted;
use super::lines::{bold, coloured};
use super::plan::{change_lines, on_hosts};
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
        let header = &run.header;
        let command = format!("{} (in {})", header.command, header.folder.display());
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
    let (id, command) = (&run.id, &run.header.command);
    let (started, outcome) = (started(run), outcome(run));
    let title = format!("{verb} {id}: {command}, started {started}, {outcome}");
    bold(out, &title);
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
        let wordings = step.deltas.iter().map(wording);
        by_host.entry(key).or_default().extend(wordings);
    }
    let mut groups = IndexMap::<_, IndexSet<&str>>::new();
    for ((task, host), changes) in by_host.into_iter().filter(|it| !it.1.is_empty()) {
        let key = (task, changes.into_iter().dedup().collect_vec());
        groups.entry(key).or_default().insert(host);
    }
    let mut out = String::new();
    title(&mut out, "Run", run);
    for ((task, changes), hosts) in groups {
        out.push('\n');
        bold(&mut out, &format!("{task}, {}", on_hosts(&hosts)));
        change_lines(&mut out, &changes);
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
        bold(&mut out, &on_hosts(&hosts).replacen("on", "On", 1));
        change_lines(&mut out, changes);
        for what in left {
            let line = format!("  ? cannot take back {what}");
            coloured(&mut out, &Style::new().magenta(), &line);
        }
        for what in conflicts {
            let line = format!("  ! {what} has changed since");
            coloured(&mut out, &Style::new().red().bold(), &line);
        }
    }
    let sum = |count: fn(&Reversal) -> usize| all.iter().map(count).sum::<usize>();
    let changes = counted(sum(|it| it.changes().len()), "change");
    let (hosts, left) = (counted(all.len(), "host"), sum(|it| it.left.len()));
    out += &format!("\nUndo: {changes} on {hosts}; {left} cannot be taken back.\n");
    if run.exit_code.is_none() {
        out += "The run was cut short, so a command that it had started is not listed.\n";
    }
    out
}
