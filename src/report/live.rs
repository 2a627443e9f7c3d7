//! The terminal display: bars for the play, the task and its slowest hosts, over a line for each finished task.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use console::{Style, style};
use indexmap::IndexMap;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use itertools::Itertools;

use super::lines::{HOSTS_SHOWN, one_line, some_of};
use super::{Options, Reporter, lines, recap};
use kspray_data::Value;
use kspray_engine::{Event, Report, Status, TaskLabel};

const TICK: Duration = Duration::from_millis(100);

struct Running {
    task: Arc<TaskLabel>,
    since: Instant,
    left: usize,
    results: Vec<(Arc<str>, Status)>,
    /// What hosts printed, each text once, with the hosts that gave it.
    details: IndexMap<(Status, String), Vec<String>>,
}

pub struct Live {
    options: Options,
    bars: MultiProgress,
    play: ProgressBar,
    task: ProgressBar,
    hosts: ProgressBar,
    running: Vec<Running>,
    /// What each busy host is doing.
    busy: IndexMap<Arc<str>, String>,
}

impl Live {
    pub fn new(options: &Options) -> Self {
        let bars = MultiProgress::with_draw_target(ProgressDrawTarget::stdout());
        let bar = |template| {
            let style = ProgressStyle::with_template(template).expect("a valid template");
            bars.add(ProgressBar::no_length().with_style(style.progress_chars("━╸─")))
        };
        let play = bar("{prefix:.bold} {pos} tasks, {elapsed}");
        let task = bar("{spinner:.cyan} {bar:20.cyan/dim} {pos}/{len} {elapsed:>3} {wide_msg}");
        let hosts = bar("{msg:.dim}");
        task.enable_steady_tick(TICK);
        play.enable_steady_tick(TICK);
        Self {
            options: options.clone(),
            bars,
            play,
            task,
            hosts,
            running: Vec::new(),
            busy: IndexMap::new(),
        }
    }

    fn note(&mut self, host: &Arc<str>, doing: Option<String>) {
        match doing {
            Some(doing) => drop(self.busy.insert(host.clone(), doing)),
            None => drop(self.busy.swap_remove(host)),
        }
        let width = console::Term::stdout().size().1 as usize;
        let line = |(host, doing)| {
            let whole = one_line(&format!("    {host}  {doing}"));
            console::truncate_str(&whole, width.saturating_sub(1), "…").into_owned()
        };
        let more = self.busy.len().saturating_sub(HOSTS_SHOWN);
        let more = (more > 0).then(|| format!("    and {more} more"));
        let shown = self.busy.iter().take(HOSTS_SHOWN).map(line);
        self.hosts.set_message(shown.chain(more).join("\n"));
    }

    fn collect(&mut self, report: &Report, ends_host: bool, out: &mut String) {
        let details = self.details(report);
        let is_own = |running: &Running| Arc::ptr_eq(&running.task, &report.task);
        let Some(index) = self.running.iter().position(is_own) else {
            // An include can fail after its task has ended.
            return lines::coloured(out, &lines::colour(report.status), &details);
        };
        let running = &mut self.running[index];
        if !details.is_empty() {
            let mut who = lines::who(report);
            if let Some(item) = &report.item {
                who += &format!(" ({})", lines::masked(item));
            }
            let key = (report.status, details);
            running.details.entry(key).or_default().push(who);
        }
        if ends_host {
            let status = match report.ignored {
                true => Status::Ok,
                false => report.status,
            };
            running.results.push((report.host.clone(), status));
            running.left -= 1;
            self.task.inc(1);
            if running.left == 0 {
                summarise(&self.running.remove(index), out);
                self.play.inc(1);
            }
        }
    }

    fn details(&self, report: &Report) -> String {
        match report.status {
            _ if report.looped => String::new(),
            Status::Failed | Status::Unreachable if report.ignored => {
                let message = report.result.get("msg").unwrap_or(&Value::Null);
                format!("ignored: {message}")
            }
            Status::Failed | Status::Unreachable => lines::cause(report),
            _ if report.show => {
                let fields = lines::fields(report);
                match fields.get("msg").filter(|_| report.task.action == "debug") {
                    Some(message @ (Value::Text(_) | Value::List(_))) => {
                        message.one_or_many().iter().map(lines::masked).join("\n")
                    }
                    _ if report.task.action == "assert" => String::new(),
                    _ => lines::as_json(&fields, true),
                }
            }
            Status::Changed => lines::each_diff(report, self.options.diff_context).collect(),
            _ => String::new(),
        }
    }
}

/// A task that every host skipped leaves no line.
fn summarise(running: &Running, out: &mut String) {
    let with = |wanted| {
        let results = running.results.iter().filter(|it| it.1 == wanted);
        results.map(|(host, _)| host).sorted()
    };
    let kinds = [
        (Status::Unreachable, "✗", "unreachable"),
        (Status::Failed, "✗", "failed"),
        (Status::Changed, "●", "changed"),
        (Status::Ok, "✓", "ok"),
    ];
    let present: Vec<_> = kinds
        .into_iter()
        .filter(|(status, ..)| with(*status).len() > 0)
        .collect();
    let Some((worst, mark, _)) = present.first() else {
        return;
    };
    let tally = |(status, _, word): &(Status, &str, &str)| {
        let hosts = match status {
            Status::Ok => with(*status).len().to_string(),
            _ => some_of(with(*status)),
        };
        lines::colour(*status).apply_to(format!("{word}: {hosts}"))
    };
    let took = style(format!("{:.1} s", running.since.elapsed().as_secs_f64())).dim();
    let mark = lines::colour(*worst).apply_to(mark);
    let title = one_line(&running.task.title);
    let tallies = present.iter().map(tally).join("  ");
    let _ = writeln!(out, "{mark} {title}  {tallies}  {took}");
    for ((status, text), hosts) in &running.details {
        let hosts = lines::colour(*status).apply_to(some_of(hosts.iter()));
        let _ = writeln!(out, "  {hosts}");
        let indented = text.lines().map(|line| format!("    {line}")).join("\n");
        lines::coloured(out, &Style::new(), &indented);
    }
}

impl Reporter for Live {
    fn handle(&mut self, event: &Event, out: &mut String) {
        match event {
            Event::PlayStarted { name, hosts, .. } => {
                let mode = if self.options.check_mode {
                    ", check mode"
                } else {
                    ""
                };
                let title = format!("PLAY [{}]", one_line(name));
                let hosts = style(super::counted(*hosts, "host") + mode).dim();
                let _ = writeln!(out, "\n{} {hosts}", style(&title).bold());
                self.play.reset();
                self.play.set_prefix(title);
            }
            Event::TaskStarted {
                task,
                hosts: hosts @ 1..,
                ..
            } => {
                self.running.push(Running {
                    task: task.clone(),
                    since: Instant::now(),
                    left: *hosts,
                    results: Vec::new(),
                    details: IndexMap::new(),
                });
                self.task.reset();
                self.task.set_length(*hosts as u64);
                self.task.set_message(one_line(&task.title));
            }
            Event::HostStarted { task, host } => {
                let title = (self.running.len() > 1).then(|| task.title.clone());
                self.note(host, Some(title.unwrap_or_default()));
            }
            Event::Retrying {
                host, retries_left, ..
            } => self.note(host, Some(format!("retrying, {retries_left} left"))),
            Event::Output { host, line, .. } => lines::output(out, host, line),
            Event::Aborted => lines::coloured(
                out,
                &lines::colour(Status::Failed),
                "These failures end the playbook for every host.",
            ),
            Event::ItemFinished(report) => {
                let item = report.item.as_ref().map(lines::masked);
                self.note(&report.host, item.map(|item| format!("after {item}")));
                self.collect(report, false, out);
            }
            Event::HostFinished(report) => {
                if self.busy.contains_key(&report.host) {
                    self.note(&report.host, None);
                }
                self.collect(report, true, out);
            }
            Event::Recap(counts) => {
                self.running
                    .drain(..)
                    .for_each(|running| summarise(&running, out));
                [&self.play, &self.task, &self.hosts]
                    .iter()
                    .for_each(|bar| bar.finish_and_clear());
                recap::write(out, counts, &self.options);
            }
            _ => {}
        }
    }

    fn aside(&self, work: &mut dyn FnMut()) {
        self.bars.suspend(work);
    }
}
