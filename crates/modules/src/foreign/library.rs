//! Finds the module that a name means, in the folders that Ansible would search.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use itertools::Itertools;

use super::{Foreign, Style, Unusable, plugins};
use crate::{Definition, Registry, bind};
use kspray_data::files::{self, shown};
use kspray_data::{Error, Result};
use kspray_project::playbook::{self, Catalog};

/// Endings of files that lie beside modules.
const NOT_MODULES: &[&str] = &[
    "bak", "cfg", "ini", "j2", "json", "md", "orig", "ps1", "pyc", "pyo", "retry", "rst", "swp",
    "txt", "yaml", "yml",
];

/// From ansible.cfg and the environment.
#[derive(Clone, Default)]
pub struct SearchPaths {
    pub modules: Vec<PathBuf>,
    pub module_utils: Vec<PathBuf>,
    pub actions: Vec<PathBuf>,
    pub callbacks: Vec<PathBuf>,
    pub collections: Vec<PathBuf>,
}

/// As in Ansible, the folders of each playbook and role count from the moment that it is read.
pub struct Places {
    configured: SearchPaths,
    bases: Mutex<Vec<PathBuf>>,
}

impl Places {
    fn with_bases(&self, name: &str, configured: &[PathBuf]) -> Vec<PathBuf> {
        let bases = self.bases.lock().expect("no panic while searching");
        let folders = bases
            .iter()
            .map(|base| base.join(name))
            .chain(configured.iter().cloned());
        folders.filter(|folder| folder.is_dir()).collect()
    }

    pub(super) fn module_utils(&self) -> Vec<PathBuf> {
        self.with_bases("module_utils", &self.configured.module_utils)
    }

    pub(super) fn collections(&self) -> Vec<PathBuf> {
        self.with_bases("collections", &self.configured.collections)
    }
}

pub(super) type Module = Arc<dyn Definition>;

#[derive(Default)]
struct Known {
    own_files: HashMap<String, PathBuf>,
    own_actions: HashMap<String, PathBuf>,
    by_file: HashMap<PathBuf, Module>,
}

pub struct Library {
    pub(super) built_in: Registry,
    pub(super) places: Arc<Places>,
    known: Mutex<Known>,
}

/// The files of a folder and of those directly in it, by their names without an ending.
pub(super) fn index(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .max_depth(2)
        .follow_links(true)
        .into_iter()
        .flatten();
    let paths = entries
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path);
    let ending = |path: &Path| {
        path.extension()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    paths
        .filter(|path| {
            !NOT_MODULES.contains(&ending(path).as_str()) && !ending(path).ends_with('~')
        })
        .sorted_by_key(|path| {
            (
                path.components().count(),
                ending(path) != "py",
                path.clone(),
            )
        })
        .filter_map(|path| Some((path.file_stem()?.to_str()?.to_owned(), path)))
}

impl Library {
    pub fn new(built_in: Registry, configured: SearchPaths) -> Self {
        let library = Self {
            built_in,
            places: Arc::new(Places {
                configured,
                bases: Mutex::default(),
            }),
            known: Mutex::default(),
        };
        library.reindex();
        library
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().expect("no panic while searching")
    }

    fn reindex(&self) {
        let first_of_each = |name, configured| {
            let folders = self.places.with_bases(name, configured);
            folders
                .iter()
                .flat_map(|folder| index(folder))
                .unique_by(|(name, _)| name.clone())
                .collect()
        };
        let mut known = self.known();
        known.own_files = first_of_each("library", &self.places.configured.modules);
        known.own_actions = first_of_each("action_plugins", &self.places.configured.actions);
    }

    fn own(&self, name: &str) -> Option<Module> {
        let (file, action) = {
            let known = self.known();
            (
                known.own_files.get(name).cloned(),
                known.own_actions.get(name).cloned(),
            )
        };
        let is_wrapped = file.is_some() && plugins::NEED_THEIR_ACTION.contains(&name);
        let built_in = is_wrapped.then(|| format!("ansible.builtin.{name}"));
        let action = action.map(|file| shown(&file).to_string()).or(built_in);
        self.load(name, "ansible.legacy", file, action)
    }

    /// The module in `file`, for which Ansible would run the plugin `action`, if there is one.
    pub(super) fn load(
        &self,
        name: &str,
        package: &str,
        file: Option<PathBuf>,
        action: Option<String>,
    ) -> Option<Module> {
        let key = file.clone().or(action.clone().map(PathBuf::from))?;
        let read = || -> Result<Module> {
            if let Some(native) = self.built_in.in_place_of(&key) {
                return Ok(native);
            }
            let style = file.as_deref().map(Style::of_file);
            // A file that only holds documentation has no style.
            if let Some(action) = &action
                && !matches!(style, Some(Ok(Style::Python | Style::Binary)))
            {
                return Err(plugins::refusal(name, action));
            }
            Ok(Arc::new(Foreign {
                name: name.into(),
                path: key.clone(),
                style: style.unwrap_or(Ok(Style::Binary))?,
                package: package.into(),
                action: action.clone(),
                places: self.places.clone(),
                support: Default::default(),
            }))
        };
        let mut known = self.known();
        let module = known
            .by_file
            .entry(key.clone())
            .or_insert_with(|| read().unwrap_or_else(|reason| unusable(name, reason)));
        Some(module.clone())
    }
}

impl Catalog for Library {
    /// The project's own modules come before the built-in ones, and those before installed ones.
    fn find(&self, name: &str, collections: &[String]) -> Option<playbook::Module> {
        let qualified = || {
            collections
                .iter()
                .filter(|_| !name.contains('.'))
                .map(|collection| format!("{collection}.{name}"))
        };
        let short = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        // Finding Ansible's installation starts Python, so that comes last.
        qualified()
            .find_map(|full| self.in_collection(&full, false))
            .or_else(|| self.own(short))
            .or_else(|| self.built_in.find(name))
            .or_else(|| qualified().find_map(|full| self.in_collection(&full, true)))
            .or_else(|| match short.contains('.') {
                true => self.in_collection(name, true),
                false => self.in_collection(&format!("ansible.builtin.{short}"), true),
            })
            .map(bind)
    }

    fn built_in(&self, name: &str) -> Option<playbook::Module> {
        self.built_in.find(name).map(bind)
    }

    fn names(&self) -> Vec<&str> {
        self.built_in.names()
    }

    fn add(&self, base: &Path) -> Result<()> {
        let callbacks = [
            &[base.join("callback_plugins")],
            &self.places.configured.callbacks[..],
        ];
        plugins::refuse_callbacks(&callbacks.concat())?;
        let mut bases = self.places.bases.lock().expect("no panic while searching");
        let has_plugins = || {
            ["library", "module_utils", "action_plugins", "collections"]
                .iter()
                .any(|name| base.join(name).is_dir())
        };
        if !files::is_built_in(base) && !bases.iter().any(|known| known == base) && has_plugins() {
            bases.push(base.to_owned());
            drop(bases);
            self.reindex();
        }
        Ok(())
    }

    fn advice(&self, name: &str) -> Option<String> {
        let (namespace, collection, _) = name.splitn(3, '.').collect_tuple()?;
        match (namespace, collection) {
            ("ansible", "builtin" | "legacy") => None,
            _ if self
                .places
                .collection(namespace, collection, true)
                .is_some() =>
            {
                None
            }
            _ => Some(format!(
                "the collection {namespace}.{collection} is not installed; its modules also need ansible-core on the controller"
            )),
        }
    }
}

pub(super) fn unusable(name: &str, reason: Error) -> Module {
    Arc::new(Unusable {
        name: name.into(),
        reason,
    })
}
