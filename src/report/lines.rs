//! One host's result as text, for every reporter that people read.

use std::fmt::Write;

use console::Style;

use super::colours::palette;
use super::terminal::{harmless, printable};
use super::{Options, diagnostic};
use kspray_contract::Diff;
use kspray_data::{Error, Map, Place, Value, json, secrets, yaml};
use kspray_engine::{Report, Status};

const WIDTH: usize = 79;

/// Hosts named in one place before the rest are only counted.
pub const HOSTS_SHOWN: usize = 6;

/// Fields that the line itself, or the task, already tells.
const IMPLIED: &[&str] = &["failed", "skipped", "invocation", "diff", "ansible_parsed"];

pub fn colour(status: Status) -> Style {
    match status {
        Status::Ok => &palette().ok,
        Status::Changed => &palette().changed,
        Status::Skipped => &palette().skipped,
        Status::Failed => &palette().error,
        Status::Unreachable => &palette().unreachable,
    }
    .clone()
}

pub fn banner(out: &mut String, title: &str) {
    if let Some(said) = super::cow::say(title) {
        return out.push_str(&said);
    }
    let stars = "*".repeat(WIDTH.saturating_sub(title.chars().count()).max(3));
    let _ = writeln!(out, "\n{} {stars}", harmless(title));
}

pub fn coloured(out: &mut String, style: &Style, text: &str) {
    for line in printable(text).lines() {
        let _ = writeln!(out, "{}", style.apply_to(line));
    }
}

pub fn bold(out: &mut String, text: &str) {
    coloured(out, &Style::new().bold(), text);
}

/// As Ansible writes a place.
pub fn path(place: Place) -> String {
    format!("{}:{}", place.source.path.display(), place.line)
}

/// Masks secrets before JSON's escapes disguise them.
pub fn masked(value: &Value) -> Value {
    match value {
        Value::Text(text) => secrets::mask_value(text).as_ref().into(),
        Value::List(items) => items.iter().map(masked).collect(),
        Value::Map(map) => map
            .iter()
            .map(|(key, value)| (masked(key), masked(value)))
            .collect::<Map>()
            .into(),
        other => other.clone(),
    }
}

/// The keys stay whole.
pub fn masked_values(map: &Map) -> Map {
    map.iter().map(|(key, it)| (key, masked(it))).collect()
}

/// A result as Ansible's callbacks get it, without what its status tells.
pub fn for_callbacks(report: &Report) -> Map {
    let mut fields = masked_values(&report.result);
    for name in ["failed", "skipped", "ansible_parsed"] {
        fields.remove(name);
    }
    fields
}

pub fn as_json(result: &Map, indented: bool) -> String {
    let style = json::Style {
        indent: indented.then_some(4),
        sort_keys: true,
        ensure_ascii: false,
    };
    json::dump(&masked(&result.clone().into()), style)
}

fn as_yaml(mut result: Map) -> String {
    for name in ["stdout_lines", "stderr_lines"] {
        if let Some(lines) = result.get_mut(name) {
            *lines = "<omitted>".into();
        }
    }
    let style = yaml::Style {
        indent: 4,
        flow: Some(false),
        lines_as_blocks: true,
        ..Default::default()
    };
    let text = yaml::dump(&masked(&result.into()), &style);
    text.lines().map(|line| format!("    {line}\n")).collect()
}

/// The fields worth printing.
pub fn fields(report: &Report) -> Map {
    let is_debug = report.task.action == "debug"
        && report.status != Status::Skipped
        && !report.result.contains("censored");
    let only_message = is_debug && report.result.contains("msg");
    let is_shown = |name: &str| match name {
        _ if only_message => name == "msg",
        "changed" | "ansible_loop_var" | "ansible_index_var" => !is_debug,
        name => !IMPLIED.contains(&name),
    };
    let all = report.result.iter();
    all.filter(|(key, _)| key.as_str().is_none_or(is_shown))
        .collect()
}

pub fn who(report: &Report) -> String {
    match (&report.delegate, &report.delegate_address) {
        (Some(delegate), Some(address)) => format!("{} -> {delegate}({address})", report.host),
        (Some(delegate), None) => format!("{} -> {delegate}", report.host),
        (None, _) => report.host.to_string(),
    }
}

/// Ansible's line for a host or an item, with what belongs before and after it.
pub fn result(out: &mut String, report: &Report, options: &Options) {
    let (who, style) = (who(report), colour(report.status));
    let item = report
        .item
        .as_ref()
        .map(|item| format!("(item={})", masked(item)));
    diffs(out, report, options);
    let details = |indented: bool| {
        if options.results_as_yaml {
            return format!(" => \n{}", as_yaml(fields(report)));
        }
        let indented = indented || options.verbosity > 2;
        format!(" => {}", as_json(&fields(report), indented))
    };
    let line = match (report.status, &item) {
        (Status::Failed | Status::Unreachable, Some(item)) => {
            format!("failed: [{who}] {item}{}", details(false))
        }
        (Status::Failed, None) if report.looped => String::new(),
        (Status::Failed, None) => format!("fatal: [{who}]: FAILED!{}", details(report.show)),
        (Status::Unreachable, None) => format!("fatal: [{who}]: UNREACHABLE!{}", details(false)),
        (Status::Ok | Status::Changed, None) if report.looped => String::new(),
        (status, item) => {
            let word = match status {
                Status::Skipped => "skipping",
                Status::Changed => "changed",
                _ => "ok",
            };
            let gap = if status == Status::Skipped { " " } else { "" };
            let item = item
                .as_ref()
                .map(|item| format!(" => {item}{gap}"))
                .unwrap_or_default();
            let details = if report.show || (options.verbosity > 0 && !report.looped) {
                details(report.show)
            } else {
                String::new()
            };
            let earlier = if report.replayed {
                " (done before)"
            } else {
                ""
            };
            format!("{word}: [{who}]{item}{earlier}{details}")
        }
    };
    coloured(out, &style, &line);
    if report.ignored && item.is_none() {
        coloured(out, &colour(Status::Skipped), "...ignoring");
    }
}

/// A failure that stands, and has a cause of its own.
pub fn is_fault(report: &Report) -> bool {
    report.status.is_failure() && !report.ignored && !report.looped
}

/// The first few names, and how many more there are.
pub fn some_of(names: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    let more = names.len().saturating_sub(HOSTS_SHOWN);
    let shown = one_line(&itertools::join(names.take(HOSTS_SHOWN), ", "));
    if more == 0 {
        shown
    } else {
        format!("{shown} and {more} more")
    }
}

pub fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

/// Why a task failed, where it is written, and what its command said.
pub fn cause(report: &Report) -> String {
    let text = |name| Some(report.result.get(name)?.to_string()).filter(|it| !it.trim().is_empty());
    let message = text("msg")
        .or_else(|| text("censored"))
        .unwrap_or_else(|| kspray_engine::JUDGED_FAILED.into());
    let mut error = report.error.clone().unwrap_or_else(|| Error::new(message));
    let note = |task: Place| format!("in the task at {task}");
    if let (Some(task), Some(own)) = (report.task.place, error.place)
        && !std::ptr::eq(own.source, task.source)
    {
        error = error.note(note(task));
    }
    if report.result.contains("censored") {
        // The quoted line could hold the secret.
        error.notes.extend(report.task.place.map(note));
    } else {
        error = error.at(report.task.place);
    }
    let mut cause: String = error
        .into_each()
        .map(|error| format!("error: {}", diagnostic::describe(&error)))
        .collect();
    for line in printable(&text("stderr").unwrap_or_default()).lines() {
        let _ = writeln!(cause, "stderr: {line}");
    }
    cause
}

pub fn diffs(out: &mut String, report: &Report, options: &Options) {
    if report.status == Status::Changed {
        each_diff(report, options.diff_context).for_each(|text| diff(out, &text));
    }
}

pub fn each_diff(report: &Report, context: usize) -> impl Iterator<Item = String> {
    report.diffs.iter().map(move |diff| unified(diff, context))
}

pub fn diff(out: &mut String, unified: &str) {
    for line in unified.lines() {
        let style = match line.chars().next() {
            Some('+') => &palette().added,
            Some('-') => &palette().removed,
            Some('@') => &palette().line_numbers,
            _ => &Style::new(),
        };
        coloured(out, style, line);
    }
    out.push('\n');
}

pub fn unified(diff: &Diff, context: usize) -> String {
    let header = |side: &str, name: &str| match name {
        "" => side.to_owned(),
        name => format!("{side}: {name}"),
    };
    let (before, after) = (secrets::mask(&diff.before), secrets::mask(&diff.after));
    let lines = similar::TextDiff::from_lines(before.as_ref(), after.as_ref());
    lines
        .unified_diff()
        .context_radius(context)
        .header(
            &header("before", &diff.before_header),
            &header("after", &diff.after_header),
        )
        .to_string()
}

/// A line of a running command, under `--follow`.
pub fn output(out: &mut String, host: &str, line: &str) {
    let host = Style::new().dim().apply_to(format!("{} |", one_line(host)));
    let _ = writeln!(out, "{host} {}", printable(line));
}
