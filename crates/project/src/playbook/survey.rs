//! Finds all that a run would refuse, following roles and includes, without any host.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::guesses::template_files;
use super::loader::Reading;
use super::task::mentions;
use super::{Action, Loader, Play, Step, Task, keywords};
use crate::vars::PlayLayers;
use kspray_data::{Error, Result, Value};
use kspray_template::{Dialect, FileOptions, Scope};

pub struct Survey<'a> {
    loader: &'a Loader,
    pub problems: Vec<Error>,
    /// Includes that only a run can resolve.
    pub unfollowed: Vec<Error>,
    /// Conditions that only 2.18 takes, going by the values that the project itself gives.
    pub doubts: Vec<Error>,
    doubted: Vec<(Value, Error)>,
    /// One for each task as written, however often it is used.
    pub tasks: Vec<Arc<Task>>,
    seen: HashSet<String>,
    /// Whether each thing that an include may name was there.
    included: HashMap<String, bool>,
    template_files: BTreeSet<PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn of(loader: &'a Loader, playbooks: &[String]) -> Self {
        let mut survey = Survey {
            loader,
            problems: Vec::new(),
            unfollowed: Vec::new(),
            tasks: Vec::new(),
            doubts: Vec::new(),
            doubted: Vec::new(),
            seen: HashSet::new(),
            included: HashMap::new(),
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
        survey.drop_doubts_about_set_variables();
        survey
    }

    /// A default says nothing of a variable that a task sets.
    fn drop_doubts_about_set_variables(&mut self) {
        let is_set_fact = |task: &&Arc<Task>| matches!(&task.call.action, Action::Module(it) if it.name() == "set_fact");
        let set: HashSet<_> = (self.tasks.iter().filter(is_set_fact))
            .flat_map(|task| task.call.arguments.names())
            .collect();
        let doubted = std::mem::take(&mut self.doubted).into_iter();
        let standing =
            doubted.filter(|(condition, _)| !set.iter().any(|name| mentions(condition, name)));
        self.doubts = standing.map(|(_, doubt)| doubt).collect();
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
        let layers = play.layers();
        let tasks = play.sections.iter().flat_map(|it| Step::tasks(it, true));
        for task in tasks.chain(play.handlers.iter().cloned()) {
            self.task(task, &layers);
        }
    }

    fn task(&mut self, task: Arc<Task>, play: &PlayLayers) {
        let loader = self.loader;
        let scope = || Reading::new(loader, play.clone()).scope(&task.inherited);
        let is_new = self.seen.insert(format!("{:?}", task.place));
        // Another use of an include may give it other variables.
        if matches!(task.call.action, Action::IncludeTasks | Action::IncludeRole) {
            self.include(&task, play, &scope());
        }
        if !is_new {
            return;
        }
        self.dialect(&task, &scope());
        self.note(task.check_arguments());
        let inherited = &task.inherited;
        let (changed_when, failed_when) = (&task.changed_when, &task.failed_when);
        for condition in itertools::chain!(&inherited.when, changed_when, failed_when, &task.until)
        {
            self.note(self.loader.templar().check_condition(condition));
        }
        self.templates(&task.call.arguments.clone().into());
        self.templates(&task.projections.clone().into());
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
        let (Some(Value::Text(name)), false) = (arguments.get("src"), has_own_syntax) else {
            return;
        };
        let folders = keywords::many(&task.inherited.layers.magic, "ansible_search_path");
        let folders = folders.iter().map(|it| PathBuf::from(it.to_string()));
        let folders = folders.flat_map(|folder| [folder.join("templates"), folder]);
        self.template_files
            .extend(template_files(name, &Vec::from_iter(folders)));
    }

    /// Tells of a task that only another dialect would let pass.
    fn dialect(&mut self, task: &Task, scope: &Scope) {
        if let Some(dialect) = task.wanted_dialect(scope) {
            let error = Error::new("this task asks for another version of Ansible").at(task.place);
            self.note(Err(dialect.accepts(error)));
        }
        for condition in &task.inherited.when {
            match scope.foresee(|it| it.condition(condition)) {
                Some(Ok(true)) => {}
                Some(Err(error)) if Dialect::V2_18.is_said_to_accept(&error) => {
                    if self.seen.insert(format!("doubt {:?}", error.place)) {
                        let doubt = error.note("the inventory may give other values");
                        self.doubted.push((condition.clone(), doubt));
                    }
                    return;
                }
                _ => return,
            }
        }
    }

    fn include(&mut self, task: &Task, play: &PlayLayers, scope: &Scope) {
        let mut is_followed = false;
        for guess in self.loader.guess(task, scope) {
            let arguments = Value::from(guess.request.arguments.clone());
            let what = format!("{:?} {arguments}", task.place);
            if let Some(was_followed) = self.included.get(&what) {
                is_followed |= was_followed;
                continue;
            }
            let (inclusion, problems) = self.loader.read_include(task, &guess.request, play);
            let is_there = guess.is_certain || !inclusion.what.is_empty();
            self.included.insert(what, is_there);
            if !is_there {
                continue;
            }
            is_followed = true;
            self.note(Error::all(problems.into_iter().map(|it| it.at(task.place))));
            for task in itertools::chain(Step::tasks(&inclusion.steps, true), inclusion.handlers) {
                self.task(task, play);
            }
        }
        if !is_followed && self.seen.insert(format!("unfollowed {:?}", task.place)) {
            let message = "this include was not followed: only a run knows what it names";
            self.unfollowed.push(Error::new(message).at(task.place));
        }
    }
}
