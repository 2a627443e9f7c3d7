//! One run of a package manager.

use serde::{Deserialize, Serialize};

use crate::{Installed, Program};

/// Only the manager knows all that it will do. `Installed`, read before and after, tells what it did.
#[derive(Clone, Serialize, Deserialize)]
pub struct Packages {
    pub database: Installed,
    /// What the task names.
    pub adds: Vec<String>,
    pub removes: Vec<String>,
    /// The names and versions that a trial run would install, where the manager tells.
    #[serde(skip)]
    pub foreseen: Vec<(String, String)>,
    /// Its output answers the change, whatever its status.
    #[serde(skip)]
    pub program: Program,
}

impl Packages {
    pub fn adding(database: &Installed, names: &[impl AsRef<str>], program: Program) -> Self {
        Self {
            database: database.clone(),
            adds: names.iter().map(|name| name.as_ref().into()).collect(),
            removes: Vec::new(),
            foreseen: Vec::new(),
            program,
        }
    }

    pub fn removing(database: &Installed, names: &[impl AsRef<str>], program: Program) -> Self {
        let mut packages = Self::adding(database, names, program);
        std::mem::swap(&mut packages.adds, &mut packages.removes);
        packages
    }
}
