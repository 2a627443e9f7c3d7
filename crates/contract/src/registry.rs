//! Every module of a run, by each of its names.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::Definition;
use kspray_data::checksum::sha256;

#[derive(Clone, Default)]
pub struct Registry {
    modules: HashMap<String, Arc<dyn Definition>>,
    /// By the name and the SHA-256 of the file that each stands in for.
    stand_ins: Vec<([&'static str; 2], Arc<dyn Definition>)>,
}

impl Registry {
    pub fn built_in(table: impl IntoIterator<Item = Arc<dyn Definition>>) -> Self {
        let mut registry = Self::default();
        for definition in table {
            registry.register(definition);
        }
        // Ansible also knows the modules that moved to collections under their old home.
        for (name, definition) in registry.modules.clone() {
            if !name.contains('.') {
                registry
                    .modules
                    .insert(format!("ansible.builtin.{name}"), definition);
            }
        }
        registry
    }

    /// Takes over its names from any module registered before.
    pub fn register(&mut self, definition: Arc<dyn Definition>) {
        for name in definition.aliases().into_iter().chain([definition.name()]) {
            self.modules.insert(name.to_owned(), definition.clone());
        }
    }

    /// Runs `definition` in place of a project's own module of this file name and SHA-256.
    pub fn stand_in(&mut self, original: [&'static str; 2], definition: Arc<dyn Definition>) {
        self.stand_ins.push((original, definition));
    }

    pub fn in_place_of(&self, file: &Path) -> Option<Arc<dyn Definition>> {
        let found = self.stand_ins.iter().find(|([name, sum], _)| {
            file.ends_with(name) && std::fs::read(file).is_ok_and(|bytes| sha256(&bytes) == *sum)
        });
        found.map(|(_, definition)| definition.clone())
    }

    /// By short or fully qualified name, or an alias such as `systemd`.
    pub fn find(&self, name: &str) -> Option<Arc<dyn Definition>> {
        let name = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        self.modules.get(name).cloned()
    }

    /// The short names and aliases, sorted.
    pub fn names(&self) -> Vec<&str> {
        let names = self.modules.keys().map(String::as_str);
        names.filter(|name| !name.contains('.')).sorted().collect()
    }
}
