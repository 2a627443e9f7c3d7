//! Results as the `ansible` command prints them.

use std::path::PathBuf;

use super::{Options, Reporter, lines};
use kspray_data::error::Attempt;
use kspray_data::{Value, warnings};
use kspray_engine::{Event, Report, Status};

#[derive(Clone)]
pub struct AdHocOptions {
    pub one_line: bool,
    /// A folder for each host's result.
    pub tree: Option<PathBuf>,
}

pub struct AdHoc {
    options: Options,
    own: AdHocOptions,
}

impl AdHoc {
    pub fn new(options: &Options, own: &AdHocOptions) -> Self {
        Self {
            options: options.clone(),
            own: own.clone(),
        }
    }

    fn text(&self, report: &Report) -> String {
        let (host, result) = (&report.host, &report.result);
        let field = |name| result.get(name).map(Value::to_string).unwrap_or_default();
        let is_command = matches!(report.task.action.as_str(), "command" | "shell" | "raw")
            && report.result.contains("rc");
        let word = match report.status {
            Status::Skipped => return format!("{host} | SKIPPED"),
            Status::Ok => "SUCCESS",
            Status::Changed => "CHANGED",
            Status::Failed if is_command => "FAILED",
            Status::Failed => "FAILED!",
            Status::Unreachable => "UNREACHABLE!",
        };
        if !is_command {
            let mut fields = lines::fields(report);
            if let (Status::Unreachable, Some(error)) = (report.status, &report.error) {
                if !error.notes.is_empty() {
                    fields.insert("note", error.notes.join("; "));
                }
                if let Some(hint) = &error.hint {
                    fields.insert("hint", hint.as_str());
                }
            }
            let fields = lines::as_json(&fields, !self.own.one_line);
            return format!("{host} | {word} => {fields}");
        }
        let rc = field("rc");
        if !self.own.one_line {
            let output = ["stdout", "stderr", "msg"].map(field).concat();
            return format!("{host} | {word} | rc={rc} >>\n{output}\n");
        }
        let flat = |name| {
            kspray_data::secrets::mask(&field(name))
                .replace('\n', "\\n")
                .replace('\r', "\\r")
        };
        let line = format!("{host} | {word} | rc={rc} | (stdout) {}", flat("stdout"));
        match flat("stderr").as_str() {
            "" => line,
            stderr => format!("{line} (stderr) {stderr}"),
        }
    }
}

impl Reporter for AdHoc {
    fn handle(&mut self, event: &Event, out: &mut String) {
        if let Event::Output { host, line, .. } = event {
            lines::output(out, host, line);
        }
        if let Event::HostFinished(report) = event {
            lines::diffs(out, report, &self.options);
            lines::coloured(out, &lines::colour(report.status), &self.text(report));
            if let Some(folder) = &self.own.tree {
                let path = folder.join(report.host.replace('/', "%2F"));
                let written = std::fs::create_dir_all(folder).and_then(|()| {
                    std::fs::write(&path, lines::as_json(&lines::fields(report), false))
                });
                written
                    .attempt(|| format!("cannot write {}", path.display()))
                    .unwrap_or_else(warnings::warn);
            }
        }
    }
}
