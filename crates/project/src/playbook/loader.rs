//! Reads each file once, and gathers every problem of a playbook in one pass.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Catalog, Inherited, Module, Role, TagFilter, Task};
use crate::vars::PlayLayers;
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Text, Value, files, settings, yaml};
use kspray_template::{Scope, Templar, Trial};

/// How deep imports, includes and roles may nest.
pub const DEEPEST: usize = 200;

#[derive(Clone, Default)]
pub struct Options {
    pub roles_path: Vec<PathBuf>,
    pub collections_path: Vec<PathBuf>,
    /// Where roles that override the built-in ones are looked for.
    pub overrides: Vec<PathBuf>,
    /// The run has a built-in playbook or a copy of one, so all its plays find the built-in roles.
    pub uses_built_in: bool,
    /// Extra variables and others that are known before any host is.
    pub variables: Map,
    /// Keep each role's variables to that role.
    pub private_role_vars: bool,
}

#[derive(Clone)]
pub struct Loader {
    templar: Templar,
    modules: Arc<dyn Catalog>,
    pub(super) options: Arc<Options>,
    /// A task that these leave out cannot stop the run.
    pub tags: TagFilter,
    /// The file of `plugin_filters_cfg` exists.
    pub(super) has_filters: bool,
    files: Arc<Mutex<HashMap<PathBuf, Value>>>,
}

impl Loader {
    pub fn new(templar: Templar, modules: Box<dyn Catalog>, options: Options) -> Self {
        let filters = settings::PLUGIN_FILTERS_CFG.value(templar.config());
        Self {
            has_filters: files::is_file(filters.as_ref()),
            templar,
            modules: modules.into(),
            options: options.into(),
            tags: TagFilter::default(),
            files: Arc::default(),
        }
    }

    /// For reading ahead what tasks may include.
    pub fn on_trial(&self, trial: &Trial) -> Self {
        Self {
            templar: self.templar.on_trial(trial),
            ..self.clone()
        }
    }

    pub fn templar(&self) -> &Templar {
        &self.templar
    }

    pub fn modules(&self) -> &dyn Catalog {
        &*self.modules
    }

    pub fn find_module(&self, name: &str, inherited: &Inherited) -> Option<Module> {
        // A built-in role means the built-in module, whatever the project's library holds.
        let is_built_in = files::is_built_in(&inherited.playbook_dir);
        let built_in = self.modules.built_in(name).filter(|_| is_built_in);
        built_in.or_else(|| self.modules.find(name, &inherited.collections))
    }

    pub fn read(&self, path: &Path) -> Result<Value> {
        let files = || self.files.lock();
        if let Some(value) = files().get(path) {
            return Ok(value.clone());
        }
        let value = yaml::load(path, self.templar.keyring())?;
        // A task that has yet to run may rewrite the file.
        if self.templar.cue().has_come() {
            files().insert(path.to_owned(), value.clone());
        }
        Ok(value)
    }

    pub fn read_variables(&self, path: &Path) -> Result<Map> {
        crate::vars::as_variables(self.read(path)?, path)
    }
}

/// One pass over a play or an included file.
pub(super) struct Reading<'a> {
    pub loader: &'a Loader,
    /// What the play has so far, for tags and the names of imports.
    pub play: PlayLayers,
    pub handlers: Vec<Arc<Task>>,
    /// Those of roles that `import_role` names, which Ansible places apart from the others.
    pub imported_handlers: Vec<Arc<Task>>,
    /// The roles read, each with whether the whole play sees its variables.
    pub roles: Vec<(Arc<Role>, bool)>,
    pub problems: Vec<Error>,
    /// The task files and roles being imported, to refuse a cycle.
    pub imports: Vec<PathBuf>,
    /// Inside a block that has a `rescue`.
    pub rescued: bool,
}

impl<'a> Reading<'a> {
    pub fn new(loader: &'a Loader, play: PlayLayers) -> Self {
        Self {
            loader,
            play,
            handlers: Vec::new(),
            imported_handlers: Vec::new(),
            roles: Vec::new(),
            problems: Vec::new(),
            imports: Vec::new(),
            rescued: false,
        }
    }

    /// Notes a problem and goes on.
    pub fn keep<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|problem| {
            self.problems.push(problem);
            T::default()
        })
    }

    /// The variables that exist without a host.
    pub fn scope(&self, inherited: &Inherited) -> Scope {
        let public = self.roles.iter().filter(|(_, public)| *public);
        let public = || public.clone().map(|(role, _)| role);
        let layers = &inherited.layers;
        let mut variables = self.play.role_defaults.clone();
        public().for_each(|role| variables.merge(&role.defaults));
        variables.merge(&layers.role_defaults);
        for layer in [&self.play.vars, &self.play.files, &self.play.role_vars] {
            variables.merge(layer);
        }
        public().for_each(|role| variables.merge(&role.vars));
        for layer in [
            &layers.role_vars,
            &layers.vars,
            &layers.role_params,
            &layers.include_params,
            &self.loader.options.variables,
            &layers.magic,
        ] {
            variables.merge(layer);
        }
        variables.insert("playbook_dir", &*inherited.playbook_dir);
        self.loader.templar.scope(Arc::new(variables))
    }

    /// Renders the name of something imported.
    pub fn static_name(&self, name: &Text, inherited: &Inherited) -> Result<Text> {
        if !name.is_template() {
            return Ok(name.clone());
        }
        let rendered = self.scope(inherited).resolve(&name.into());
        let rendered = rendered.map_err(|error| {
            let note = "imports are read before the run, without any host's variables or facts";
            error.note(note).of_kind(Kind::Parse).at(name.place())
        })?;
        Ok(Text::from(rendered.to_string()).at(name.place()))
    }
}
