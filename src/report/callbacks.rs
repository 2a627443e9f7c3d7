//! Tells callback plugins in Python of the run's events, in Ansible's terms. Secrets are masked in them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Reporter, lines};
use kspray_data::{Error, Map, Place, Result, Source, Value, files, map, secrets, warnings};
use kspray_engine::{Amendments, Event, Recap, Report, Status, TaskLabel};
use kspray_project::playbook::{Action, Play, Task};
use kspray_project::vars::{Store, Subject, View};
use kspray_python::{Callbacks, Choice};
use kspray_template::Templar;

pub struct PythonCallbacks {
    /// Stdout is for programs, so what plugins print there goes to stderr.
    pub(super) keeps_off_stdout: bool,
    /// Why they no longer run, once that is so.
    process: Result<Callbacks>,
    /// The tasks that were described, by address. Holding one keeps its address from being reused.
    tasks: HashMap<usize, Arc<TaskLabel>>,
    /// The hosts whose start of a task has been told.
    started: HashSet<Arc<str>>,
    templar: Templar,
    /// Of the running play.
    view: View,
    amended: Value,
}

macro_rules! values {
    ($($value:expr),*) => { Value::from(Vec::<Value>::from([$(Value::from($value)),*])) };
}

impl PythonCallbacks {
    pub fn start(templar: &Templar, chosen: &[Choice], store: &Arc<Store>) -> Result<Self> {
        let groups = store.read().inventory.groups();
        let extra = lines::masked(&store.extra.clone().into());
        let in_colour = console::colors_enabled();
        let started = Callbacks::start(templar.plugins(), chosen, [&groups, &extra], in_colour);
        let names = itertools::join(chosen.iter().map(|choice| &choice.name), ",");
        let process = started.map_err(|error| {
            let advice = format!("KSPRAY_SKIP_CALLBACKS={names} runs without them");
            error
                .during(format!("cannot run the callback plugins `{names}`"))
                .note(advice)
        })?;
        Ok(Self {
            keeps_off_stdout: false,
            process: Ok(process),
            tasks: HashMap::new(),
            started: HashSet::new(),
            templar: templar.clone(),
            view: View::of(store, Subject::Nobody),
            amended: Value::Null,
        })
    }

    fn tell(&mut self, event: &str, arguments: Value, out: &mut String) {
        let Ok(process) = &mut self.process else {
            return;
        };
        let answers = |question: &str, about: &[Value]| {
            Ok(variables(question, about, &self.view, &self.templar).into())
        };
        match process.tell(event, &arguments, &answers) {
            Ok(mut printed) => {
                if printed.amended.is_truthy() {
                    self.amended = printed.amended;
                }
                match self.keeps_off_stdout {
                    true => printed.stderr += &printed.stdout,
                    false => *out += &printed.stdout,
                }
                eprint!("{}", secrets::mask(&printed.stderr));
                if printed.has_exited {
                    self.process = Err(Error::new("a callback plugin has stopped the run"));
                }
            }
            Err(error) => {
                let error = error.during("the callback plugins have ended");
                warnings::warn(error.clone());
                self.process = Err(error);
            }
        }
    }

    /// Its description, or its number once it has been described.
    fn task(&mut self, label: &Arc<TaskLabel>) -> Value {
        let number = Arc::as_ptr(label).addr();
        if self.tasks.insert(number, label.clone()).is_some() {
            return number.into();
        }
        let mut about = map! {
            "number" => number,
            "title" => secrets::mask(&label.title).as_ref(),
            "path" => path(label.place),
            "action" => &label.action,
        };
        about.merge(&label.task.as_deref().map(keywords).unwrap_or_default());
        about.into()
    }

    fn begin(&mut self, task: &Arc<TaskLabel>, host: &Arc<str>, out: &mut String) {
        if self.started.insert(host.clone()) {
            let task = self.task(task);
            self.tell("host", values![task, host.clone()], out);
        }
    }

    fn result(&mut self, method: &str, report: &Report, named: Map, out: &mut String) {
        let told = map! {
            "host" => report.host.clone(),
            "status" => report.status.word(),
            "result" => fields(report),
            "delegate_to" => report.delegate.clone(),
            "ignore_errors" => report.ignored.then_some(true),
            "no_log" => report.result.contains("censored").then_some(true),
        };
        let task = self.task(&report.task);
        let arguments = values![format!("v2_{method}"), task, told, named];
        self.tell("result", arguments, out);
    }

    fn finish(&mut self, report: &Report, is_item: bool, out: &mut String) {
        self.begin(&report.task, &report.host, out);
        let mut named = Map::new();
        let word = match report.status {
            Status::Ok | Status::Changed => "ok",
            Status::Unreachable if is_item => "failed",
            status => status.word(),
        };
        if !report.diffs.is_empty() {
            self.result("on_file_diff", report, Map::new(), out);
        }
        if !is_item {
            self.started.remove(&report.host);
            if word == "failed" {
                named.insert("ignore_errors", report.ignored);
            }
        }
        let item = if is_item { "item_" } else { "" };
        self.result(&format!("runner_{item}on_{word}"), report, named, out);
    }
}

/// Those of the play alone, or all of a host. A plugin may write them back, so they are not masked.
fn variables(question: &str, about: &[Value], view: &View, templar: &Templar) -> Map {
    // A priority that it has just set counts for what it reads next.
    if let Some(Value::Map(priorities)) = about.get(1).filter(|it| it.is_truthy()) {
        view.store.write().inventory.amend(&Map::new(), priorities);
    }
    let name = about.first().and_then(Value::as_str);
    let host = name.and_then(|name| view.store.read().inventory.find(name));
    let subject = host.map_or(Subject::Nobody, Subject::Host);
    let own = View {
        subject,
        ..view.clone()
    };
    let mut all = templar.scope(Arc::new(own)).written_variables();
    if let ("play", Some(play)) = (question, &view.play) {
        all.entries_mut()
            .retain(|name, _| play.vars.entries().contains_key(name));
    }
    all
}

fn path(place: Option<Place>) -> String {
    place.map(lines::path).unwrap_or_default()
}

fn keywords(task: &Task) -> Map {
    let written = |name| task.inherited.definitions(name).next();
    let is_hidden = written("no_log").is_some_and(|value| value.to_bool() != Some(false));
    let full_name = match &task.call.action {
        _ if task.call.name.contains('.') => task.call.name.to_string(),
        Action::Module(module) => match kspray_contract::definition(module).about().full_name {
            "" => module.name().into(),
            full_name => full_name.into(),
        },
        _ => format!("ansible.builtin.{}", task.call.name),
    };
    let role = task
        .inherited
        .role()
        .map(|role| map! { "name" => &role.name, "path" => role.path.as_path() });
    let mut all = map! {
        "name" => task.name.as_ref().map_or("", |name| name.as_str()),
        "action" => &task.call.name,
        "resolved_action" => full_name,
        "args" => if is_hidden { Map::new() } else { task.call.arguments.clone() },
        "tags" => task.inherited.tags.iter().collect::<Value>(),
        "when" => task.inherited.when.clone(),
        "register" => task.written.get("register"),
        "loop" => task.each.as_ref().filter(|_| !is_hidden).map(|each| &each.items),
        "no_log" => is_hidden.then_some(true),
        "role" => role,
    };
    for name in [
        "check_mode",
        "diff",
        "run_once",
        "become",
        "ignore_errors",
        "delegate_to",
        "notify",
    ] {
        if let Some(value) = written(name) {
            all.insert(name, value);
        }
    }
    lines::masked_values(&all)
}

fn play(play: &Play, name: &str) -> Value {
    let mut about =
        map! { "name" => name, "path" => path(play.place), "vars" => play.vars.clone() };
    for keyword in [
        "strategy",
        "serial",
        "gather_facts",
        "check_mode",
        "become",
        "remote_user",
    ] {
        if let Some(value) = play.written.get(keyword) {
            about.insert(keyword, value);
        }
    }
    let hosts = play
        .written
        .get("hosts")
        .map_or(&[][..], Value::one_or_many);
    about.insert("hosts", hosts.to_vec());
    about.insert("tags", play.inherited.tags.iter().collect::<Value>());
    lines::masked_values(&about).into()
}

fn fields(report: &Report) -> Map {
    let mut fields = lines::for_callbacks(report);
    fields.insert("_ansible_no_log", report.result.contains("censored"));
    if report.show {
        fields.insert("_ansible_verbose_always", true);
    }
    if let Some(label) = &report.item {
        fields.insert("_ansible_item_label", lines::masked(label));
    }
    if let Some(delegate) = &report.delegate {
        let address = report.delegate_address.as_deref().unwrap_or(delegate);
        let about =
            map! { "ansible_delegated_host" => delegate.clone(), "ansible_host" => address };
        fields.insert("_ansible_delegated_vars", about);
    }
    fields
}

fn stats(recap: &Recap) -> Value {
    let custom = lines::masked(&recap.custom.clone().into());
    values![super::recap::counts(recap), custom]
}

impl Reporter for PythonCallbacks {
    fn handle(&mut self, event: &Event, out: &mut String) {
        let (name, arguments) = match event {
            Event::PlaybookStarted { name, plays } => {
                let open = Source::all()
                    .into_iter()
                    .filter(|it| !it.secret && it.path.is_file());
                let files: Value = open
                    .map(|it| files::normalize(&it.path))
                    .map(|it| Value::from(it.as_path()))
                    .collect();
                let title = |play: &Play| play.written.get("name").map(Value::to_string);
                let plays: Value = plays
                    .iter()
                    .map(|it| play(it, &title(it).unwrap_or_default()))
                    .collect();
                ("playbook", values![name, files, plays])
            }
            Event::PlayStarted {
                play: own,
                name,
                view,
                ..
            } => {
                self.view = view.clone();
                let patterns = own.patterns(&self.templar.scope(Arc::new(view.clone())));
                let patterns = patterns.unwrap_or_default();
                ("play", values![play(own, name), patterns])
            }
            Event::NoHostsMatched => ("notice", values!["v2_playbook_on_no_hosts_matched"]),
            Event::Aborted => ("notice", values!["v2_playbook_on_no_hosts_remaining"]),
            Event::TaskStarted { task, .. } => ("task", values![self.task(task), task.is_handler]),
            Event::HostStarted { task, host } => return self.begin(task, host, out),
            Event::Notified { handler, host } => {
                ("notify", values![self.task(handler), host.clone()])
            }
            Event::ItemFinished(report) => return self.finish(report, true, out),
            Event::HostFinished(report) => return self.finish(report, false, out),
            Event::Retrying {
                task,
                host,
                retries_left,
                result,
            } => {
                let mut report = Report::new(task, host.clone(), Status::Failed, result.clone());
                let attempts = result.get("attempts").and_then(Value::to_int).unwrap_or(1);
                report
                    .result
                    .insert("retries", attempts + *retries_left as i64);
                return self.result("runner_retry", &report, Map::new(), out);
            }
            Event::Polled(report) => {
                let word = match report.status {
                    Status::Failed => "failed",
                    _ if report.result.get("finished").is_some_and(Value::is_truthy) => "ok",
                    _ => "poll",
                };
                return self.result(&format!("runner_on_async_{word}"), report, Map::new(), out);
            }
            Event::Included {
                task,
                what,
                hosts,
                item,
            } => {
                let variables: Map = item
                    .iter()
                    .map(|item| ("_ansible_item_label", lines::masked(item)))
                    .collect();
                let task = self.task(task);
                ("include", values![task, what, hosts.clone(), variables])
            }
            Event::Recap(recap) => ("stats", stats(recap)),
            Event::End => ("end", values![]),
            Event::Output { .. }
            | Event::Ask { .. }
            | Event::ReadLine { .. }
            | Event::CatchUp(_) => return,
        };
        self.tell(name, arguments, out);
    }

    fn verdict(&mut self) -> Option<Result<Amendments>> {
        let amended = std::mem::take(&mut self.amended);
        let part = |index| {
            let part = amended.one_or_many().get(index).map(secrets::marked);
            part.and_then(|it| it.as_map().cloned()).unwrap_or_default()
        };
        let process = self.process.as_ref().map_err(Error::clone);
        Some(process.map(|_| Amendments {
            play_variables: part(0),
            host_variables: part(1),
            group_priorities: part(2),
        }))
    }
}
