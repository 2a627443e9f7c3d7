//! Lists of tasks: blocks nest, and imports are replaced by what they name.

use std::path::Path;
use std::sync::Arc;

use super::action::RAW;
use super::loader::{DEEPEST, Reading};
use super::role::Entry;
use super::{Action, Inherited, Role, Task, keywords, search, tags};
use kspray_data::{Error, Map, Result, Text, Value, files, warnings};

#[derive(Clone)]
pub enum Step {
    Task(Arc<Task>),
    Block(Arc<Block>),
    Role(Arc<Role>, Arc<[Step]>),
}

pub struct Block {
    pub body: Vec<Step>,
    pub rescue: Vec<Step>,
    pub always: Vec<Step>,
}

impl Step {
    /// Every task inside, in the order written. `--list-tasks` leaves out the `recovery` sections.
    pub fn tasks(steps: &[Step], recovery: bool) -> Vec<Arc<Task>> {
        let inside = |step: &Step| match step {
            Step::Task(task) => vec![task.clone()],
            Step::Role(_, steps) => Step::tasks(steps, recovery),
            Step::Block(block) if recovery => [&block.body, &block.rescue, &block.always]
                .iter()
                .flat_map(|steps| Step::tasks(steps, true))
                .collect(),
            Step::Block(block) => Step::tasks(&block.body, false),
        };
        steps.iter().flat_map(inside).collect()
    }
}

impl Reading<'_> {
    pub fn steps(&mut self, entries: &[Value], parent: &Inherited, handlers: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        for entry in entries {
            let read = match entry {
                Value::Map(map) if keywords::BLOCK.iter().any(|key| map.contains(key)) => {
                    self.block(map, parent, handlers)
                }
                Value::Map(map) => self.task(map, parent, handlers),
                Value::Null => continue,
                other => Err(Error::parse(format!(
                    "a task must be a mapping, not {}",
                    other.describe()
                ))),
            };
            steps.extend(self.keep(read.map_err(|error| error.at(entry.place()))));
        }
        steps
    }

    /// The tasks of a file.
    pub fn file(&mut self, path: &Path, parent: Inherited, handlers: bool) -> Result<Vec<Step>> {
        if parent.files.len() >= DEEPEST {
            let shown = files::shown(path);
            let message = format!("task files nest more than {DEEPEST} deep at {shown}");
            return Err(Error::parse(message).hint("does a file include itself without end?"));
        }
        match self.loader.read(path)? {
            Value::Null => Ok(Vec::new()),
            Value::List(entries) => Ok(self.steps(&entries, &parent.within(path), handlers)),
            other => {
                let (shown, found) = (files::shown(path), other.describe());
                let message = format!("{shown} must hold a list of tasks, not {found}");
                Err(Error::new(message).at(other.place()))
            }
        }
    }

    fn block(&mut self, map: &Map, parent: &Inherited, handlers: bool) -> Result<Vec<Step>> {
        let known = keywords::of_block();
        self.keep(keywords::only(map, &known, "a keyword of a block"));
        let inherited = parent.with(map)?;
        let [body, rescue, always] =
            ["block", "rescue", "always"].map(|name| keywords::list(map, name));
        let (body, rescue, always) = (body?, rescue?, always?);
        if body.is_empty() && !map.contains("block") {
            return Err(Error::parse("`rescue` and `always` need a `block`"));
        }
        let outer = self.rescued;
        self.rescued |= !rescue.is_empty();
        let body = self.steps(body, &inherited, handlers);
        self.rescued = outer;
        let block = Block {
            body,
            rescue: self.steps(rescue, &inherited, handlers),
            always: self.steps(always, &inherited, handlers),
        };
        Ok(vec![Step::Block(Arc::new(block))])
    }

    pub fn task(&mut self, map: &Map, parent: &Inherited, handler: bool) -> Result<Vec<Step>> {
        let mut task = self.loader.read_task(map, parent, handler)?;
        if task.inherited.tags.iter().any(Text::is_template) {
            let written: Value = task.inherited.tags.iter().collect();
            task.inherited.tags = tags::flatten(&self.scope(&task.inherited).resolve(&written)?);
        }
        match task.call.action {
            Action::ImportTasks => self.import_tasks(task),
            Action::ImportRole => self.import_role(map, task),
            _ => {
                self.check_arguments(&task)?;
                Ok(vec![Step::Task(Arc::new(task))])
            }
        }
    }

    /// A task that may never run, or whose failure is provided for, only warns: Ansible would start too.
    fn check_arguments(&self, task: &Task) -> Result<()> {
        let may_pass = self.rescued
            || task.is_handler
            || !self.loader.tags.keeps(&task.inherited.tags)
            || !task.inherited.when.is_empty()
            || !task.failed_when.is_empty()
            || task.inherited.definitions("ignore_errors").next().is_some();
        match task.check_arguments() {
            Err(problems) if may_pass => {
                problems.into_each().for_each(|problem| {
                    warnings::warn(problem.note("the task will fail if it runs"))
                });
                Ok(())
            }
            checked => checked,
        }
    }

    fn import_tasks(&mut self, task: Task) -> Result<Vec<Step>> {
        let name = self.static_name(&file_argument(&task.call.arguments)?, &task.inherited)?;
        let path = search::task_file(&name, &task.inherited)?;
        if self.imports.contains(&path) {
            let message = format!("{} imports itself", files::shown(&path));
            return Err(Error::parse(message).at(name.place()));
        }
        self.imports.push(path.clone());
        let steps = self.file(&path, task.inherited, task.is_handler);
        self.imports.pop();
        steps
    }

    fn import_role(&mut self, map: &Map, task: Task) -> Result<Vec<Step>> {
        let mut options = task.call.arguments.clone();
        for value in options.entries_mut().values_mut() {
            if let Value::Text(text) = value {
                *text = self.static_name(text, &task.inherited)?;
            }
        }
        let public = !self.loader.options.private_role_vars;
        let entry = Entry::included(&options, keywords::mapping(map, "vars")?, public)?;
        let listed = self.handlers.len();
        let steps = self.role(entry, &task.inherited);
        self.imported_handlers.extend(self.handlers.drain(listed..));
        steps
    }
}

pub fn file_argument(arguments: &Map) -> Result<Text> {
    let name = keywords::either_text(arguments, "file", RAW)?;
    name.map(|name| name.derive(name.trim()))
        .ok_or_else(|| Error::parse("no file is named").at(arguments.place()))
}
