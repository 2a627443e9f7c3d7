//! Dynamic includes, read when a host reaches them.

use std::sync::Arc;

use itertools::Itertools;

use super::loader::Reading;
use super::role::Entry;
use super::{Action, Loader, Role, Step, Task, keywords, search, steps};
use crate::vars::PlayLayers;
use kspray_data::{Error, Map, Result, Value};

/// What one host asks to include. Hosts that ask for the same go through it together.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The include's arguments, rendered.
    pub arguments: Map,
    /// Its loop's variables.
    pub variables: Map,
}

pub struct Inclusion {
    /// The file's path or the role's name.
    pub what: String,
    pub steps: Vec<Step>,
    pub handlers: Vec<Arc<Task>>,
    /// The roles read, each with whether the rest of the play sees its variables.
    pub roles: Vec<(Arc<Role>, bool)>,
}

impl Loader {
    pub fn include(&self, task: &Task, request: &Request, play: &PlayLayers) -> Result<Inclusion> {
        let (inclusion, problems) = self.read_include(task, request, play);
        // Each task meets the same problem in what it inherits.
        let problems = problems
            .into_iter()
            .unique_by(|problem| format!("{problem}{:?}", problem.place));
        Error::all(problems.map(|problem| problem.at(task.place)))?;
        Ok(inclusion)
    }

    /// As much as could be read, and what was wrong with the rest.
    pub(super) fn read_include(
        &self,
        task: &Task,
        request: &Request,
        play: &PlayLayers,
    ) -> (Inclusion, Vec<Error>) {
        let mut reading = Reading::new(self, play.clone());
        let read = reading.include(task, request);
        let (what, steps) = reading.keep(read);
        let inclusion = Inclusion {
            what,
            steps,
            handlers: [reading.imported_handlers, reading.handlers].concat(),
            roles: reading.roles,
        };
        (inclusion, reading.problems)
    }
}

impl Reading<'_> {
    fn include(&mut self, task: &Task, request: &Request) -> Result<(String, Vec<Step>)> {
        let parent = task.handed_down.as_ref().unwrap_or(&task.inherited);
        let mut inherited = parent.with(&keywords::mapping(&request.arguments, "apply")?)?;
        let layers = inherited.layers_mut();
        layers.include_params.merge(&request.variables);
        // The include was reached, so a mistake in its tasks fails them as it would in Ansible.
        self.rescued = true;
        if let Action::IncludeRole = task.call.action {
            inherited.collections = task.inherited.collections.clone();
            let vars = keywords::mapping(&task.written, "vars")?;
            let mut entry = Entry::included(&request.arguments, vars, false)?;
            entry.item.clone_from(&request.variables);
            let steps = self.role(entry, &inherited)?;
            let name = ["name", "role"]
                .iter()
                .find_map(|key| request.arguments.get(key));
            return Ok((name.map(Value::to_string).unwrap_or_default(), steps));
        }
        let path = search::task_file(&steps::file_argument(&request.arguments)?, &inherited)?;
        let steps = self.file(&path, inherited, task.is_handler)?;
        Ok((path.display().to_string(), steps))
    }
}
