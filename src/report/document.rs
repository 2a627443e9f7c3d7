//! `stdout_callback = json`: a playbook's whole run as one document, in Ansible's layout.

use std::sync::Arc;

use super::{Options, Reporter, lines};
use kspray_data::{Map, Value, json, map};
use kspray_engine::{Event, Recap, Report, Status, TaskLabel};

pub struct Document {
    custom_stats: bool,
    plays: Vec<(Span, Vec<Task>)>,
    spans: usize,
}

struct Span {
    id: usize,
    name: String,
    start: jiff::Timestamp,
    end: jiff::Timestamp,
}

struct Task {
    label: Arc<TaskLabel>,
    span: Span,
    hosts: Map,
}

impl Span {
    fn fields(&self) -> Map {
        let time = |time: jiff::Timestamp| format!("{time:.6}");
        map! {
            "id" => format!("00000000-0000-0000-0000-{:012x}", self.id),
            "name" => lines::masked(&self.name.as_str().into()),
            "duration" => map! { "start" => time(self.start), "end" => time(self.end) },
        }
    }
}

impl Task {
    fn fields(&self) -> Map {
        let mut task = self.span.fields();
        task.insert("path", self.label.place.map(lines::path));
        map! { "task" => task, "hosts" => self.hosts.clone() }
    }
}

impl Document {
    pub fn new(options: &Options) -> Self {
        Self {
            custom_stats: options.custom_stats,
            plays: Vec::new(),
            spans: 0,
        }
    }

    fn span(&mut self, name: &str) -> Span {
        self.spans += 1;
        let now = jiff::Timestamp::now();
        Span {
            id: self.spans,
            name: name.into(),
            start: now,
            end: now,
        }
    }

    fn start(&mut self, label: &Arc<TaskLabel>) -> Option<()> {
        let span = self.span(&label.title);
        let task = Task {
            label: label.clone(),
            span,
            hosts: Map::new(),
        };
        self.plays.last_mut()?.1.push(task);
        Some(())
    }

    fn finish(&mut self, report: &Report) -> Option<()> {
        let (play, tasks) = self.plays.last_mut()?;
        let task = tasks
            .iter_mut()
            .rfind(|task| Arc::ptr_eq(&task.label, &report.task))?;
        let mut result = lines::for_callbacks(report);
        if matches!(report.status, Status::Failed | Status::Skipped) {
            result.insert(report.status.word(), true);
        }
        result.insert("action", &report.task.action);
        task.hosts.insert(report.host.clone(), result);
        play.end = jiff::Timestamp::now();
        task.span.end = play.end;
        Some(())
    }

    fn whole(&mut self, recap: &Recap) -> Map {
        let plays = self.plays.drain(..).map(|(play, tasks)| {
            map! { "play" => play.fields(), "tasks" => tasks.iter().map(Task::fields).collect::<Value>() }
        });
        let stats = recap.hosts.iter().map(|(host, counts)| {
            let renamed = |(name, count)| (if name == "failed" { "failures" } else { name }, count);
            (host.clone(), Map::from_iter(counts.columns().map(renamed)))
        });
        let mut custom = match self.custom_stats {
            true => lines::masked_values(&recap.custom),
            false => Map::new(),
        };
        map! {
            "plays" => plays.collect::<Value>(),
            "stats" => stats.collect::<Map>(),
            "global_custom_stats" => custom.remove("_run").unwrap_or_else(|| Map::new().into()),
            "custom_stats" => custom,
        }
    }
}

impl Reporter for Document {
    fn handle(&mut self, event: &Event, out: &mut String) {
        match event {
            Event::PlayStarted { name, .. } => {
                let span = self.span(name);
                self.plays.push((span, Vec::new()));
            }
            Event::TaskStarted { task, .. } => drop(self.start(task)),
            Event::HostFinished(report) => drop(self.finish(report)),
            Event::Recap(recap) => {
                let style = json::Style {
                    indent: Some(4),
                    sort_keys: true,
                    ensure_ascii: true,
                };
                *out += &json::dump(&self.whole(recap).into(), style);
                out.push('\n');
            }
            _ => {}
        }
    }

    fn masks_itself(&self) -> bool {
        true
    }
}
