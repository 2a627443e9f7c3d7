//! A first look at playbooks, before the inventory is read, for the marks that built-in ones bear.

use std::path::{Path, PathBuf};

use super::loader::Reading;
use super::play::import_key;
use super::{Inherited, Loader};
use crate::inventory::Record;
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
        let mark_of = |play: &Map| Some(play.get("vars")?.get(mark)?.to_string());
        found.extend(entries.clone().filter_map(mark_of));
        let is_marked = found.len() > before;
        let folder = path.parent()?;
        let importers = [importers, std::slice::from_ref(&path)].concat();
        for entry in entries.filter(|_| !is_marked) {
            let Some(name) = import_key(entry).and_then(|key| entry.get(key)?.as_text()) else {
                continue;
            };
            let mut vars = Value::from(entry.clone()).entries("vars");
            vars.merge(outer);
            let reading = Reading::new(self, PlayLayers::of(&vars));
            if let Ok(name) = reading.static_name(name, &Inherited::new(folder)) {
                let name = name.derive(name.trim());
                self.gather_marks(&name, folder, &vars, &importers, mark, found);
            }
        }
        Some(())
    }
}
