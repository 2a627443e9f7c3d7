//! Jinja2 as Ansible sets it up.
//!
//! `compile` rewrites a template so that every operator and every piece of output is a call into
//! `runtime`, and minijinja runs the result. Those calls work on `item`s, which behave as Python's values do.

mod address;
mod call;
mod compile;
mod condition;
mod crypt;
mod dialect;
mod file;
mod filters;
mod foreign;
mod item;
mod jmespath;
mod lookups;
mod predicates;
mod python;
mod runtime;
mod scope;
mod shared;
mod shown;
mod trace;
mod trial;

use std::sync::Arc;

pub use dialect::Dialect;
pub use file::FileOptions;
pub use scope::Scope;
pub use shared::{hosts_changed, share_renders};
pub use trial::{Cue, Epoch, Trial};

use compile::Form;
use kspray_data::vault::Keyring;
use kspray_data::{Map, Place, Result, Text, Value};
use kspray_python::{Kind, Plugins};

/// Variables by name, as they were written: templates in them are not yet rendered.
pub trait Variables: Send + Sync {
    fn get(&self, name: &str) -> Option<Value>;
    fn names(&self) -> Vec<String>;

    /// What `hostvars` shows.
    fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        None
    }
}

pub trait Hosts: Send + Sync {
    fn names(&self) -> Vec<String>;
    /// Templates in these are rendered with these same variables.
    fn variables(&self, host: &str) -> Option<Arc<dyn Variables>>;
    /// For the `inventory_hostnames` look-up.
    fn matching(&self, pattern: &str) -> Result<Vec<String>>;
}

impl Variables for Map {
    fn get(&self, name: &str) -> Option<Value> {
        Map::get(self, name).cloned()
    }

    fn names(&self) -> Vec<String> {
        Map::names(self).map(String::from).collect()
    }
}

/// One for a run, cheap to clone. It compiles each template once.
#[derive(Clone)]
pub struct Templar(Arc<Settings>, Cue);

struct Settings {
    dialect: Dialect,
    keyring: Keyring,
    config: Map,
    plugins: Arc<Plugins>,
    epoch: Epoch,
}

impl Templar {
    /// `config` holds Ansible's settings by their documented names, such as `DEFAULT_MANAGED_STR`.
    pub fn new(dialect: Dialect, keyring: Keyring, config: Map) -> Self {
        let settings = Settings {
            plugins: Plugins::new(keyring.clone(), &config).into(),
            dialect,
            keyring,
            config,
            epoch: Epoch::default(),
        };
        Self(Arc::new(settings), Cue::default())
    }

    /// Until the trial ends, no scope that comes of it runs a plugin, or a look-up that does more than compute.
    pub fn on_trial(&self, trial: &Trial) -> Self {
        Self(self.0.clone(), trial.cue())
    }

    pub fn cue(&self) -> &Cue {
        &self.1
    }

    pub fn epoch(&self) -> &Epoch {
        &self.0.epoch
    }

    pub fn dialect(&self) -> Dialect {
        self.0.dialect
    }

    pub fn keyring(&self) -> &Keyring {
        &self.0.keyring
    }

    pub fn plugins(&self) -> &Arc<Plugins> {
        &self.0.plugins
    }

    pub fn config(&self) -> &Map {
        &self.0.config
    }

    /// Made for each host, task and loop item, so it must cost next to nothing.
    pub fn scope(&self, variables: Arc<dyn Variables>) -> Scope {
        Scope::new(self.clone(), variables)
    }

    /// Finds syntax errors and unknown filters, tests and look-ups without rendering.
    pub fn check_template(&self, template: &Text) -> Result<()> {
        if template.is_template() {
            compile::check(self, template, Form::Value)
        } else {
            Ok(())
        }
    }

    /// The same for a file that the `template` module would render.
    pub fn check_file(&self, path: &std::path::Path, options: &FileOptions) -> Result<()> {
        file::load(self, path, options)?.check(self, None)
    }

    pub fn check_condition(&self, condition: &Value) -> Result<()> {
        match condition {
            Value::Text(text) => condition::check(self, text),
            Value::List(list) => kspray_data::Error::all(
                list.iter()
                    .filter_map(|each| self.check_condition(each).err()),
            ),
            _ => Ok(()),
        }
    }

    pub fn check_lookup(&self, name: &str, place: Option<Place>) -> Result<()> {
        self.is_foreign(Kind::Lookup, name, place).map(drop)
    }
}
