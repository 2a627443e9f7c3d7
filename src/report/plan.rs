//! A plan, with identical changes once: for a terminal, a pull request or a program.

use std::fmt::Write;

use console::Style;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::json;

use super::lines::{self, bold, coloured};
use super::{counted, terminal::harmless};
use kspray_engine::planning::{Entry, Forecast, Verdict};
use kspray_host::{Direction, Wording};

const MOST_NAMED: usize = 12;
const OPEN_HEADING: &str = "Expected to change nothing, but decided at apply time";

/// A task with one outcome.
#[derive(PartialEq, Eq, Hash)]
struct Group<'a> {
    task: &'a str,
    place: &'a str,
    module: &'a str,
    is_handler: bool,
    verdict: &'a Verdict,
    changes: Vec<&'a Wording>,
    diff: String,
}

pub struct Overview<'a> {
    groups: IndexMap<Group<'a>, IndexSet<&'a str>>,
    /// Tasks that are expected to change nothing, but are decided when they run. By the reason.
    open: IndexMap<&'a str, Vec<&'a Entry>>,
    entries: &'a [Entry],
}

pub(super) fn on_hosts(hosts: &IndexSet<&str>) -> String {
    let more = if hosts.len() > MOST_NAMED {
        ", …"
    } else {
        ""
    };
    let names = hosts.iter().sorted().take(MOST_NAMED).join(", ");
    format!("on {}: {names}{more}", counted(hosts.len(), "host"))
}

fn sign(direction: Direction) -> (char, Style) {
    match direction {
        Direction::Add => ('+', Style::new().green()),
        Direction::Change => ('~', Style::new().yellow()),
        Direction::Remove => ('-', Style::new().red()),
        Direction::Restart => ('*', Style::new().cyan()),
    }
}

pub(super) fn change_lines<'a>(out: &mut String, changes: impl IntoIterator<Item = &'a Wording>) {
    for change in changes {
        let (sign, style) = sign(change.direction);
        coloured(out, &style, &format!("  {sign} {}", change.text));
    }
}

/// The verdict's name, and its reason.
fn named(verdict: &Verdict) -> (&'static str, Option<&str>) {
    match verdict {
        Verdict::Decided => ("decided", None),
        Verdict::Expected { reason, .. } => ("expected", Some(reason)),
        Verdict::Undecided(reason) => ("undecided", Some(reason)),
        Verdict::Fails(message) => ("fails", Some(message)),
        Verdict::Unreachable(message) => ("unreachable", Some(message)),
    }
}

impl Group<'_> {
    fn heading(&self, hosts: &IndexSet<&str>) -> String {
        let kind = if self.is_handler { "Handler " } else { "" };
        let mark = match self.verdict {
            Verdict::Expected { .. } => " (expected)",
            _ => "",
        };
        format!("{kind}{}, {}{mark}", self.task, on_hosts(hosts))
    }

    /// Many tasks in a row are only expected for one reason, which is `told` once.
    fn remark<'a>(&'a self, told: &mut &'a str) -> Option<String> {
        let start = match self.verdict {
            Verdict::Decided => return None,
            Verdict::Expected { reason, .. } if std::mem::replace(told, reason) == reason => {
                return None;
            }
            Verdict::Expected { .. } => "? expected, but decided at apply time",
            Verdict::Undecided(_) => "? decided at apply time",
            Verdict::Fails(_) => "! fails",
            Verdict::Unreachable(_) => "! unreachable",
        };
        Some(format!("{start}: {}", named(self.verdict).1?))
    }
}

impl<'a> Overview<'a> {
    pub fn of(forecast: &'a Forecast, diff_context: usize) -> Self {
        let entries = &forecast.entries[..];
        let mut groups = IndexMap::<_, IndexSet<_>>::new();
        let mut open = IndexMap::<_, Vec<_>>::new();
        for entry in entries {
            match &entry.verdict {
                Verdict::Decided if entry.changes.is_empty() => continue,
                Verdict::Expected { reason, .. } if entry.changes.is_empty() => {
                    if !entry.is_inert {
                        open.entry(&**reason).or_default().push(entry);
                    }
                    continue;
                }
                Verdict::Undecided(_) if entry.is_inert && !entry.is_command => continue,
                _ => {}
            }
            // The changes' own lines tell of modes and owners.
            let diffs = entry.diffs.iter().filter(|diff| !diff.is_of_properties);
            let group = Group {
                task: &entry.task,
                place: &entry.place,
                module: &entry.module,
                is_handler: entry.is_handler,
                verdict: &entry.verdict,
                changes: entry.changes.iter().map(|it| &it.wording).dedup().collect(),
                diff: diffs
                    .map(|diff| lines::unified(diff, diff_context))
                    .collect(),
            };
            groups.entry(group).or_default().insert(&*entry.host);
        }
        // Hosts finish a task in any order.
        let order = IndexSet::<_>::from_iter(entries.iter().map(|it| (&*it.place, &*it.task)));
        groups.sort_by_cached_key(|group, hosts| {
            let position = order.get_index_of(&(group.place, group.task));
            (position, hosts.iter().min().copied())
        });
        Self {
            groups,
            open,
            entries,
        }
    }

    /// Changes in each direction, then tasks that are undecided and that fail. Each host counts.
    fn counts(&self) -> [usize; 6] {
        let mut counts = [0; 6];
        for (group, hosts) in &self.groups {
            (group.changes.iter())
                .for_each(|change| counts[change.direction as usize] += hosts.len());
            match group.verdict {
                Verdict::Undecided(_) => counts[4] += hosts.len(),
                Verdict::Fails(_) | Verdict::Unreachable(_) => counts[5] += hosts.len(),
                _ => {}
            }
        }
        counts
    }

    fn total(&self) -> String {
        let all = counted(self.entries.iter().unique_by(|it| &it.host).count(), "host");
        if self.groups.is_empty() {
            return format!("Plan: no changes on {all}.");
        }
        let words = [
            "to add",
            "to change",
            "to remove",
            "to restart",
            "decided at apply time",
            "failing",
        ];
        let counts = self.counts().into_iter().zip(words).enumerate();
        let counts = counts.filter(|(index, (count, _))| *index < 3 || *count > 0);
        let counts = counts
            .map(|(_, (count, words))| format!("{count} {words}"))
            .join(", ");
        let touched = self.groups.values().flatten().unique().count();
        format!("Plan: {counts}, on {touched} of {all}.")
    }

    fn open_lines(&self) -> impl Iterator<Item = String> {
        self.open.iter().map(|(reason, entries)| {
            let tasks = counted(entries.iter().unique_by(|it| &it.place).count(), "task");
            let hosts = on_hosts(&entries.iter().map(|it| &*it.host).collect());
            format!("{tasks} where {reason}, {hosts}")
        })
    }

    pub fn text(&self) -> String {
        let (mut out, mut told) = (String::new(), "");
        for (group, hosts) in &self.groups {
            bold(&mut out, &group.heading(hosts));
            change_lines(&mut out, group.changes.iter().copied());
            if let Some(remark) = group.remark(&mut told) {
                let style = if remark.starts_with('!') {
                    Style::new().red().bold()
                } else {
                    Style::new().magenta()
                };
                coloured(&mut out, &style, &format!("  {remark}"));
            }
            let mut diff = String::new();
            lines::diff(&mut diff, &group.diff);
            out.extend(diff.trim_end().lines().map(|line| format!("    {line}\n")));
            out.push('\n');
        }
        if !self.open.is_empty() {
            bold(&mut out, OPEN_HEADING);
            for line in self.open_lines() {
                coloured(&mut out, &Style::new().magenta(), &format!("  ? {line}"));
            }
            out.push('\n');
        }
        out + &self.total() + "\n"
    }

    pub fn markdown(&self) -> String {
        let (mut out, mut told) = (format!("**{}**\n", self.total()), "");
        for (group, hosts) in &self.groups {
            let changes = group
                .changes
                .iter()
                .map(|it| format!("{} {}", sign(it.direction).0, it.text));
            let body = changes.chain(group.remark(&mut told)).join("\n") + "\n" + &group.diff;
            let heading = escaped(&group.heading(hosts));
            let _ = write!(out, "\n### {heading}\n\n{}", fenced(&body));
        }
        if !self.open.is_empty() {
            let _ = writeln!(out, "\n### {OPEN_HEADING}\n");
            for line in self.open_lines() {
                let _ = writeln!(out, "- {}", escaped(&line));
            }
        }
        out
    }

    pub fn json(&self) -> String {
        let tasks = self.groups.iter().map(|(group, hosts)| {
            let (verdict, reason) = named(group.verdict);
            json!({
                "task": group.task, "place": group.place, "module": group.module, "handler": group.is_handler,
                "hosts": hosts.iter().sorted().collect_vec(), "verdict": verdict, "reason": reason,
                "changes": group.changes, "diff": group.diff,
            })
        });
        let open = self.open.iter().flat_map(|(reason, entries)| {
            let by_task = entries.iter().into_group_map_by(|it| (&it.place, &it.task));
            let by_task = by_task.into_iter().sorted_by_key(|it| it.0);
            by_task.map(move |((place, task), entries)| {
                let hosts = Vec::from_iter(entries.iter().map(|it| &it.host).sorted().dedup());
                json!({"task": task, "place": place, "hosts": hosts, "reason": reason})
            })
        });
        let [add, change, remove, restart, undecided, failing] = self.counts();
        let total = json!({"add": add, "change": change, "remove": remove, "restart": restart, "undecided": undecided, "failing": failing});
        let all = json!({"version": 1, "total": total, "tasks": tasks.collect_vec(), "expected_unchanged": open.collect_vec()});
        format!("{all:#}\n")
    }
}

/// Names come from hosts too, and must not become links, mentions or markup.
fn escaped(text: &str) -> String {
    let each = harmless(text).replace('\n', " ");
    let mark = |c: char| {
        if "\\`*_[]<>#@&|~!".contains(c) {
            format!("\\{c}")
        } else {
            c.into()
        }
    };
    each.chars().map(mark).collect()
}

/// The fence is longer than any in the text.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}diff\n{}\n{fence}\n", harmless(text.trim_end()))
}
