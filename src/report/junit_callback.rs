//! Ansible's `junit` callback: a file for each playbook, set up by the `JUNIT_*` variables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use super::junit::{Case, document};
use super::terminal::{harmless, printable};
use super::{Reporter, lines};
use kspray_data::error::Attempt;
use kspray_data::{Value, files, warnings};
use kspray_engine::{Event, Report, Status, TaskLabel};

#[derive(Default)]
pub struct JunitCallback {
    folder: PathBuf,
    playbook: String,
    play: String,
    started: HashMap<Arc<str>, Instant>,
    cases: Vec<Case>,
}

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("JUNIT_{name}"))
        .ok()
        .filter(|value| !value.is_empty())
}

fn switch(name: &str) -> Option<bool> {
    Value::from(setting(name)?).to_bool()
}

impl JunitCallback {
    pub fn from_environment() -> Self {
        let folder = setting("OUTPUT_DIR");
        Self {
            folder: files::expand_home(folder.as_deref().unwrap_or("~/.ansible.log")),
            ..Self::default()
        }
    }

    fn add(&mut self, host: &str, task: &TaskLabel, verdict: (&'static str, String)) {
        let is_setup = matches!(task.action.as_str(), "setup" | "gather_facts");
        let is_chosen = task
            .title
            .starts_with(&setting("TEST_CASE_PREFIX").unwrap_or_default());
        let has_failed = matches!(verdict.0, "failure" | "error");
        let since = self.started.remove(host);
        if is_setup && switch("INCLUDE_SETUP_TASKS_IN_REPORT") == Some(false)
            || !is_chosen && !has_failed
        {
            return;
        }
        let name = format!("[{host}] {}: {} {}", self.play, task.title, arguments(task));
        self.cases.push(Case {
            class: class(task),
            name: printable(name.trim_end()),
            seconds: since.map_or(0.0, |since| since.elapsed().as_secs_f64()),
            verdict: Some(verdict),
        });
    }

    fn write(&mut self) -> std::io::Result<()> {
        let now = jiff::Timestamp::now().as_duration().as_secs_f64();
        let suite = (self.playbook.clone(), std::mem::take(&mut self.cases));
        std::fs::create_dir_all(&self.folder)?;
        let file = self.folder.join(format!("{}-{now:.6}.xml", self.playbook));
        std::fs::write(file, document(&[suite])?)
    }
}

fn arguments(label: &TaskLabel) -> String {
    let shown = label.task.iter().filter(|task| {
        let mut no_log = task.inherited.definitions("no_log");
        switch("HIDE_TASK_ARGUMENTS") != Some(true) && no_log.all(|it| it.to_bool() == Some(false))
    });
    let pairs = shown.flat_map(|task| task.call.arguments.iter());
    pairs
        .map(|(name, value)| format!("{name}={value}"))
        .join(", ")
}

fn class(task: &TaskLabel) -> String {
    let Some(place) = task.place else {
        return String::new();
    };
    let mut path = files::normalize(&place.source.path);
    if let Some(base) = setting("TASK_RELATIVE_PATH").map(|base| files::normalize(base.as_ref())) {
        let (steps, common) = (base.ancestors().enumerate())
            .find(|(_, common)| path.starts_with(common))
            .unwrap_or((0, Path::new("/")));
        path = match setting("REPLACE_OUT_OF_TREE_PATH").filter(|_| steps > 0) {
            Some(placeholder) => (placeholder + &files::name(&path)).into(),
            None => {
                PathBuf::from("../".repeat(steps)).join(path.strip_prefix(common).unwrap_or(&path))
            }
        };
    }
    match switch("TASK_CLASS") {
        Some(true) => path.with_extension("").display().to_string(),
        _ => format!("{}:{}", path.display(), place.line),
    }
}

fn verdict(report: &Report) -> (&'static str, String) {
    let title = &report.task.title;
    let text = |name| Some(lines::masked(report.result.get(name)?).to_string());
    let has_failed = match report.status {
        Status::Skipped => {
            let reason = text("skip_reason").or_else(|| text("msg"));
            return ("skipped", reason.unwrap_or_default());
        }
        Status::Unreachable => return ("error", lines::cause(report)),
        Status::Failed => !report.ignored || switch("FAIL_ON_IGNORE") == Some(true),
        Status::Changed => switch("FAIL_ON_CHANGE") == Some(true),
        Status::Ok => false,
    };
    let result = harmless(&lines::as_json(&lines::fields(report), true));
    match has_failed != title.contains("TOGGLE RESULT") {
        true if !(has_failed && title.contains("EXPECTED FAILURE")) => {
            let message = harmless(&text("msg").unwrap_or_default());
            ("failure", format!("{message}\n{result}"))
        }
        _ => ("system-out", result),
    }
}

impl Reporter for JunitCallback {
    fn handle(&mut self, event: &Event, _: &mut String) {
        match event {
            Event::PlaybookStarted { name, .. } => {
                self.playbook = files::name(&Path::new(name).with_extension(""));
            }
            Event::PlayStarted { name, .. } => self.play.clone_from(name),
            Event::HostStarted { host, .. } => {
                self.started.insert(host.clone(), Instant::now());
            }
            Event::HostFinished(report) => self.add(&report.host, &report.task, verdict(report)),
            Event::Included {
                task, what, hosts, ..
            } => {
                let text = format!("{what}: [{}]", hosts.join(", "));
                self.add("include", task, ("system-out", printable(&text)));
            }
            Event::Recap(_) => {
                let (written, folder) = (self.write(), files::shown(&self.folder));
                written
                    .attempt(|| format!("cannot write a JUnit report into {folder}"))
                    .unwrap_or_else(warnings::warn);
            }
            _ => {}
        }
    }
}
