//! `--output json`: one object a line. docs/reference/output.md is its contract.

use std::fmt::Write;

use super::{Options, Reporter, lines};
use kspray_data::{Map, Value, map};
use kspray_engine::{Event, Recap, Report, TaskLabel};

/// Raised when a field changes its meaning or goes. New fields and events may come without that.
const VERSION: i64 = 1;

pub struct Json {
    diff_context: usize,
}

impl Json {
    pub fn new(options: &Options) -> Self {
        Self {
            diff_context: options.diff_context,
        }
    }

    fn result(&self, report: &Report) -> Map {
        let diffs = lines::each_diff(report, self.diff_context);
        let mut fields = map! {
            "host" => report.host.clone(),
            "delegate" => report.delegate.clone(),
            "status" => report.status.word(),
            "ignored" => report.ignored,
            "replayed" => report.replayed,
            "result" => report.result.clone(),
            "diffs" => diffs.collect::<Value>(),
        };
        fields.merge(&report.item.iter().map(|item| ("item", item)).collect());
        about(&report.task, &fields)
    }
}

fn about(task: &TaskLabel, more: &Map) -> Map {
    let mut fields = map! {
        "task" => &task.title,
        "action" => &task.action,
        "handler" => task.is_handler,
        "file" => task.place.map(|place| place.source.path.as_path()),
        "line" => task.place.map(|place| place.line),
    };
    fields.merge(more);
    fields
}

fn recap(recap: &Recap) -> Map {
    map! {
        "hosts" => super::recap::counts(recap),
        "failed" => recap.failed.clone(),
        "unreachable" => recap.unreachable.clone(),
        "stats" => recap.custom.clone(),
    }
}

/// Names and fixed words stay whole, so that a program can still tell events apart.
fn masked_field(name: &Value, value: &Value) -> Value {
    match (name.as_str().unwrap_or_default(), value) {
        (
            "host" | "hosts" | "delegate" | "failed" | "unreachable" | "status" | "action" | "file",
            _,
        ) => value.clone(),
        ("result" | "stats", Value::Map(fields)) => lines::masked_values(fields).into(),
        _ => lines::masked(value),
    }
}

/// YAML also has numbers, booleans and null as keys.
fn with_text_keys(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(with_text_keys).collect(),
        Value::Map(map) => {
            let entry = |(key, value): (&Value, _)| (key.to_string(), with_text_keys(value));
            Value::Map(map.iter().map(entry).collect())
        }
        other => other.clone(),
    }
}

impl Reporter for Json {
    fn handle(&mut self, event: &Event, out: &mut String) {
        let (name, fields) = match event {
            Event::PlayStarted { name, hosts, .. } => {
                ("play", map! { "play" => name, "host_count" => *hosts })
            }
            Event::TaskStarted { task, .. } => ("task", about(task, &Map::new())),
            Event::Retrying {
                task,
                host,
                retries_left,
                ..
            } => {
                let more = map! { "host" => host.clone(), "retries_left" => *retries_left };
                ("retry", about(task, &more))
            }
            Event::Output { task, host, line } => {
                let more = map! { "host" => host.clone(), "text" => line };
                ("output", about(task, &more))
            }
            Event::ItemFinished(report) => ("item", self.result(report)),
            Event::HostFinished(report) => ("result", self.result(report)),
            Event::Included {
                task, what, hosts, ..
            } => (
                "include",
                about(task, &map! { "included" => what, "hosts" => hosts.clone() }),
            ),
            Event::Recap(counts) => ("recap", recap(counts)),
            _ => return,
        };
        let mut line = map! { "version" => VERSION, "event" => name, "time" => jiff::Timestamp::now().to_string() };
        for (key, value) in &fields {
            line.insert(key, masked_field(key, value));
        }
        let text = serde_json::to_string(&with_text_keys(&line.into()));
        let _ = writeln!(out, "{}", text.unwrap_or_default());
    }

    fn masks_itself(&self) -> bool {
        true
    }
}
