//! What reading a playbook needs to know of modules. Running them is another crate's business.

use std::any::Any;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use kspray_data::{Map, Result};

pub trait Catalog: Send + Sync {
    /// The module that a task means. `collections` are searched first for a short name.
    fn find(&self, name: &str, collections: &[String]) -> Option<Module>;

    /// kspray's own module of that name, whatever the project's library holds.
    fn built_in(&self, name: &str) -> Option<Module>;

    /// The full name of one of kspray's own modules, and those of these options that it lacks.
    fn lacks(&self, module: &Module, arguments: &Map) -> Option<(&'static str, Vec<String>)>;

    /// The module of that name in the user's Ansible.
    fn original(&self, full_name: &str) -> Option<Module>;

    /// The short names of kspray's own modules.
    fn names(&self) -> Vec<&str>;

    /// What to install for a module that was not found.
    fn advice(&self, name: &str) -> Option<String>;

    /// Adds the folders beside a playbook, or inside a role.
    fn add(&self, base: &Path);
}

/// How a module is called.
pub trait Signature: Send + Sync {
    /// The short name.
    fn name(&self) -> &str;

    /// Whether it takes a bare line, as `command` does. The line arrives as `_raw_params`, and only
    /// its declared options are picked out of it as `key=value`.
    fn is_free_form(&self) -> bool {
        false
    }

    /// Options that are expressions, which the engine leaves unrendered (`assert`'s `that`).
    fn expression_options(&self) -> &[&str] {
        &[]
    }

    /// Checks arguments that are not yet rendered, before any connection: unknown options always,
    /// types and choices where the value is no template, and missing options if `complete`.
    fn check(&self, arguments: &Map, complete: bool) -> Result<()>;

    /// What it needs besides a shell, for `kspray check`. The error says what the controller lacks.
    fn needs(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

#[derive(Clone)]
pub struct Module {
    pub signature: Arc<dyn Signature>,
    /// What runs it, of a type that only the catalog's maker knows.
    pub body: Arc<dyn Any + Send + Sync>,
}

impl Deref for Module {
    type Target = dyn Signature;

    fn deref(&self) -> &Self::Target {
        &*self.signature
    }
}
