//! A first look at playbooks, before the inventory is read, for the marks that built-in ones bear.

use std::path::{Path, PathBuf};

use super::action::short_name;
use super::loader::Reading;
use super::{Inherited, Loader};
use crate::vars::PlayLayers;
use kspray_data::{Map, Text, Value};

impl Loader {
    /// The values of the play variable `mark` in these playbooks and those that they import, in order.
    /// What a marked file imports is part of it. Problems are left for the real reading to report.
    pub fn marks(&self, playbooks: &[String], mark: &str) -> Vec<String> {
        let mut found = Vec::new();
        for name in playbooks {
            let name = Text::from(name.as_str());
            self.gather_marks(&name, ".".as_ref(), &Map::new(), &[], mark, &mut found);
        }
        found
    }

    fn gather_marks(
        &self,
        name: &Text,
        folder: &Path,
        outer: &Map,
        importers: &[PathBuf],
        mark: &str,
        found: &mut Vec<String>,
    ) -> Option<()> {
        let path = self.find_playbook(name, folder).ok()?;
        // A pipe can be read only once.
        if importers.contains(&path) || path.metadata().is_ok_and(|file| !file.is_file()) {
            return None;
        }
        let (written, before) = (self.read(&path).ok()?, found.len());
        let entries = written.one_or_many().iter().filter_map(Value::as_map);
        found.extend(
            entries
                .clone()
                .filter_map(|play| Some(play.get("vars")?.get(mark)?.to_string())),
        );
        let is_marked = found.len() > before;
        let (folder, importers) = (
            path.parent()?,
            [importers, std::slice::from_ref(&path)].concat(),
        );
        for entry in entries.filter(|_| !is_marked) {
            let key = entry
                .names()
                .find(|key| short_name(key) == "import_playbook");
            let Some(name) = key.and_then(|key| entry.get(key)?.as_text()) else {
                continue;
            };
            let mut vars = entry
                .get("vars")
                .and_then(Value::as_map)
                .cloned()
                .unwrap_or_default();
            vars.merge(outer);
            let reading = Reading::new(self, PlayLayers::of(&vars));
            if let Ok(name) = reading.static_name(name, &Inherited::new(folder)) {
                self.gather_marks(
                    &name.derive(name.trim()),
                    folder,
                    &vars,
                    &importers,
                    mark,
                    found,
                );
            }
        }
        Some(())
    }
}
