//! Finds all that a run would refuse, following roles and includes, without any host.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::{Action, Loader, Play, Request, Step, Task, keywords, steps};
use crate::vars::PlayLayers;
use kspray_data::{Error, Map, Result, Text, Value, files};
use kspray_template::FileOptions;

pub struct Survey<'a> {
    loader: &'a Loader,
    pub problems: Vec<Error>,
    /// Includes that only a run can resolve.
    pub unfollowed: Vec<Error>,
    /// One for each task as written, however often it is used.
    pub tasks: Vec<Arc<Task>>,
    seen: HashSet<String>,
    template_files: BTreeSet<PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn of(loader: &'a Loader, playbooks: &[String]) -> Self {
        let mut survey = Survey {
            loader,
            problems: Vec::new(),
            unfollowed: Vec::new(),
            tasks: Vec::new(),
            seen: HashSet::new(),
            template_files: BTreeSet::new(),
        };
        for name in playbooks {
            let (plays, problems) = loader.read_playbook(name);
            survey.note(Error::all(problems));
            plays.iter().for_each(|play| survey.play(play));
        }
        for path in std::mem::take(&mut survey.template_files) {
            survey.note(loader.templar().check_file(&path, &FileOptions::default()));
        }
        survey
    }

    /// The tasks that need more than a shell on the host. What the controller lacks for them is a problem.
    pub fn needs(&mut self) -> Vec<Error> {
        let mut needs = Vec::new();
        for task in self.tasks.clone() {
            let Action::Module(module) = &task.call.action else {
                continue;
            };
            let name = &task.call.name;
            match module.needs() {
                Ok(need) => needs.extend(
                    need.map(|need| Error::new(format!("`{name}` {need}")).at(name.place())),
                ),
                Err(problem) => self.note(Err(problem.at(name.place()))),
            }
        }
        needs
    }

    fn note(&mut self, checked: Result<()>) {
        for problem in checked.err().into_iter().flat_map(Error::into_each) {
            if self.seen.insert(format!("{problem}{:?}", problem.place)) {
                self.problems.push(problem);
            }
        }
    }

    fn play(&mut self, play: &Play) {
        self.templates(&play.vars.clone().into());
        let tasks = play
            .sections
            .iter()
            .flat_map(|steps| Step::tasks(steps, true));
        let layers = play.layers();
        tasks
            .chain(play.handlers.iter().cloned())
            .for_each(|task| self.task(task, &layers));
    }

    fn task(&mut self, task: Arc<Task>, play: &PlayLayers) {
        if !self.seen.insert(format!("{:?}", task.place)) {
            return;
        }
        self.note(task.check_arguments());
        let inherited = &task.inherited;
        for condition in [
            &inherited.when,
            &task.changed_when,
            &task.failed_when,
            &task.until,
        ]
        .into_iter()
        .flatten()
        {
            self.note(self.loader.templar().check_condition(condition));
        }
        self.templates(&task.call.arguments.clone().into());
        self.templates(&inherited.layers.vars.clone().into());
        task.each
            .iter()
            .for_each(|each| self.templates(&each.items));
        if let Some(role) = inherited
            .role()
            .filter(|role| self.seen.insert(role.path.display().to_string()))
        {
            self.templates(&role.defaults.clone().into());
            self.templates(&role.vars.clone().into());
        }
        match &task.call.action {
            Action::IncludeTasks | Action::IncludeRole => self.include(&task, play),
            Action::Module(module) if module.name() == "assert" => {
                let conditions = task.call.arguments.get("that").unwrap_or(&Value::Null);
                self.note(self.loader.templar().check_condition(conditions));
            }
            Action::Module(module) if module.name() == "template" => self.template_file(&task),
            _ => {}
        }
        self.tasks.push(task);
    }

    fn templates(&mut self, value: &Value) {
        match value {
            Value::Text(text) if text.is_template() => {
                self.note(self.loader.templar().check_template(text))
            }
            Value::List(items) => items.iter().for_each(|item| self.templates(item)),
            Value::Map(map) => map.iter().for_each(|(_, item)| self.templates(item)),
            _ => {}
        }
    }

    fn template_file(&mut self, task: &Task) {
        let arguments = &task.call.arguments;
        let has_own_syntax = arguments.names().any(|name| name.ends_with("_string"));
        let Some(name) = arguments
            .get("src")
            .and_then(Value::as_text)
            .filter(|_| !has_own_syntax)
        else {
            return;
        };
        let folders = keywords::many(&task.inherited.layers.magic, "ansible_search_path");
        let folders = folders
            .iter()
            .map(|folder| PathBuf::from(folder.to_string()))
            .flat_map(|folder| [folder.join("templates"), folder]);
        self.template_files
            .extend(candidates(name, folders.collect()));
    }

    fn include(&mut self, task: &Task, play: &PlayLayers) {
        let mut arguments = task.call.arguments.clone();
        // Only a host can render these tags.
        if let Some(mut apply) = arguments.get("apply").and_then(Value::as_map).cloned() {
            apply.remove("tags");
            arguments.insert("apply", apply);
        }
        let is_templated = arguments
            .iter()
            .any(|(_, value)| keywords::is_template(value));
        let mut choices = Vec::new();
        match steps::file_argument(&arguments) {
            _ if !is_templated => choices.push(arguments),
            Ok(name) => {
                for path in candidates(&name, task.inherited.task_folders()) {
                    arguments.insert("file", path.as_path());
                    choices.push(arguments.clone());
                }
            }
            Err(_) => {}
        }
        if choices.is_empty() {
            self.unfollowed.push(
                Error::new("this include was not followed: only a run knows what it names")
                    .at(task.place),
            );
        }
        for arguments in choices {
            let (inclusion, problems) = self.loader.read_include(
                task,
                &Request {
                    arguments,
                    variables: Map::new(),
                },
                play,
            );
            self.note(Error::all(
                problems.into_iter().map(|problem| problem.at(task.place)),
            ));
            Step::tasks(&inclusion.steps, true)
                .into_iter()
                .chain(inclusion.handlers)
                .for_each(|task| self.task(task, play));
        }
    }
}

/// The files that `name` may mean in the first folder that has any, taking each `{{ }}` as a wildcard.
fn candidates(name: &Text, folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let literal = |part: &str| glob::Pattern::escape(part.rsplit("}}").next().unwrap_or(part));
    let pattern =
        itertools::Itertools::join(&mut name.split("{{").map(literal), "*").replace("**", "*");
    if !name.is_template() {
        return Vec::from_iter(
            folders
                .iter()
                .map(|folder| folder.join(name.as_str()))
                .find(|path| files::is_file(path)),
        );
    }
    // A name that is all template could be any file, a playbook too.
    if pattern
        .trim_end_matches(".yml")
        .trim_end_matches(".yaml")
        .starts_with('*')
        && !pattern.ends_with(".j2")
    {
        return Vec::new();
    }
    let matches = |folder: &PathBuf| {
        let found = glob::glob(&format!(
            "{}/{pattern}",
            glob::Pattern::escape(&folder.to_string_lossy())
        ))
        .ok()?;
        Some(
            found
                .flatten()
                .filter(|path| path.is_file())
                .collect::<Vec<_>>(),
        )
        .filter(|paths| !paths.is_empty())
    };
    folders.iter().find_map(matches).unwrap_or_default()
}
