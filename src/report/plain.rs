//! Ansible's own lines, for logs and for the programs that read them.

use std::collections::HashMap;
use std::sync::Arc;

use super::colours::palette;
use super::{Options, Reporter, lines, recap};
use kspray_data::{Value, map, secrets};
use kspray_engine::{Event, Report, Status, TaskLabel};

pub struct Plain {
    options: Options,
    /// The task whose banner was printed last.
    shown: Option<Arc<TaskLabel>>,
    /// The causes of failure printed under that banner, each with the host that gave it first.
    causes: HashMap<String, Arc<str>>,
    /// How many hosts the latest task runs on.
    hosts: usize,
}

impl Plain {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            shown: None,
            causes: HashMap::new(),
            hosts: 0,
        }
    }

    fn banner(&mut self, task: &Arc<TaskLabel>, out: &mut String) {
        let kind = if task.is_handler {
            "RUNNING HANDLER"
        } else {
            "TASK"
        };
        let arguments = (self.options.shows_arguments)
            .then(|| arguments(task))
            .flatten()
            .unwrap_or_default();
        let written =
            (task.task.as_ref()).and_then(|it| it.inherited.definitions("check_mode").next());
        let mark = self.check_mark(written);
        lines::banner(out, &format!("{kind} [{}{arguments}]{mark}", task.title));
        if let Some(place) = task.place.filter(|_| self.options.verbosity > 1) {
            let line = format!("task path: {}", lines::path(place));
            lines::coloured(out, &palette().debug, &line);
        }
        self.shown = Some(task.clone());
        self.causes.clear();
    }

    /// `written` is the keyword `check_mode`.
    fn check_mark(&self, written: Option<&Value>) -> &'static str {
        let is_checked = written
            .and_then(Value::to_bool)
            .unwrap_or(self.options.check_mode);
        if is_checked && self.options.marks_check_mode {
            " [CHECK MODE]"
        } else {
            ""
        }
    }

    fn ensure_banner(&mut self, task: &Arc<TaskLabel>, out: &mut String) {
        if !self.shown.as_ref().is_some_and(|it| Arc::ptr_eq(it, task)) {
            self.banner(task, out);
        }
    }

    /// A cause is printed once. Among many hosts, so is the result that holds it.
    fn result(&mut self, report: &Report, out: &mut String) {
        if !lines::is_fault(report) {
            return lines::result(out, report, &self.options);
        }
        let cause = lines::cause(report);
        match self.causes.get(&cause) {
            Some(first)
                if self.hosts > lines::HOSTS_SHOWN
                    && report.item.is_none()
                    && self.options.verbosity == 0 =>
            {
                let word = match report.status {
                    Status::Failed => "FAILED",
                    _ => "UNREACHABLE",
                };
                let result =
                    lines::as_json(&map! { "msg" => format!("the same as on {first}") }, false);
                let line = format!("fatal: [{}]: {word}! => {result}", lines::who(report));
                lines::coloured(out, &lines::colour(report.status), &line);
            }
            Some(_) => lines::result(out, report, &self.options),
            None => {
                lines::result(out, report, &self.options);
                out.push_str(&cause);
                self.causes.insert(cause, report.host.clone());
            }
        }
    }

    fn is_hidden(&self, report: &Report) -> bool {
        match report.status {
            Status::Skipped => self.options.hide_skipped,
            Status::Ok => {
                self.options.hide_ok
                    || report.task.action.starts_with("include_")
                        && report.task.action != "include_vars"
            }
            _ => false,
        }
    }
}

/// Nothing if the task has `no_log`, whatever that comes to.
fn arguments(label: &TaskLabel) -> Option<String> {
    let task = label.task.as_ref()?;
    if task.inherited.definitions("no_log").next().is_some() {
        return None;
    }
    let pairs = (task.call.arguments.iter())
        .map(|(name, value)| format!("{name}={}", lines::masked(value)));
    let pairs = lines::one_line(&itertools::join(pairs, ", "));
    Some(format!(" {pairs}"))
}

impl Reporter for Plain {
    fn handle(&mut self, event: &Event, out: &mut String) {
        if let Event::TaskStarted { hosts, .. } = event {
            self.hosts = *hosts;
        }
        let is_dry = self.options.check_mode && self.options.marks_check_mode;
        match event {
            Event::PlaybookStarted { .. } if is_dry => lines::banner(out, "DRY RUN"),
            Event::PlayStarted { name, play, .. } => {
                let mark = self.check_mark(play.written.get("check_mode"));
                lines::banner(out, &format!("PLAY [{name}]{mark}"));
            }
            Event::HostStarted { task, host } if self.options.shows_starts => {
                self.ensure_banner(task, out);
                let kind = if task.is_handler { "HANDLER" } else { "TASK" };
                let line = format!(" [started {kind}: {} on {host}]", task.title);
                lines::coloured(out, &palette().ok, &line);
            }
            Event::NoHostsMatched => {
                lines::coloured(out, &palette().skipped, "skipping: no hosts matched");
            }
            Event::TaskStarted {
                task,
                in_lockstep: true,
                ..
            } if !self.options.hide_skipped && !self.options.hide_ok => self.banner(task, out),
            Event::Retrying {
                task,
                host,
                retries_left,
                ..
            } => {
                self.ensure_banner(task, out);
                let title = &task.title;
                let line =
                    format!("FAILED - RETRYING: [{host}]: {title} ({retries_left} retries left).");
                lines::coloured(out, &palette().debug, &line);
            }
            Event::ItemFinished(report) | Event::HostFinished(report)
                if !self.is_hidden(report) =>
            {
                self.ensure_banner(&report.task, out);
                if !(self.options.failures_to_stderr && lines::is_fault(report)) {
                    return self.result(report, out);
                }
                let mut failure = String::new();
                self.result(report, &mut failure);
                super::print(&secrets::mask(&std::mem::take(out)));
                eprint!("{}", secrets::mask(&failure));
            }
            Event::Included {
                task,
                what,
                hosts,
                item,
            } if !self.options.hide_included => {
                if !self.options.hide_skipped && !self.options.hide_ok {
                    self.ensure_banner(task, out);
                }
                let mut line = format!("included: {what} for {}", hosts.join(", "));
                if let Some(item) = item {
                    line += &format!(" => (item={})", lines::masked(item));
                }
                lines::coloured(out, &palette().included, &line);
            }
            Event::Output { task, host, line } if self.options.follow => {
                self.ensure_banner(task, out);
                lines::output(out, host, line);
            }
            Event::Aborted => lines::banner(out, "NO MORE HOSTS LEFT"),
            Event::Recap(counts) => {
                recap::write(out, counts, &self.options);
                if is_dry {
                    lines::banner(out, "DRY RUN");
                }
            }
            _ => {}
        }
    }
}
