//! Finds the module that a name means, in the folders that Ansible would search.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;

use super::action::Action;
use super::collections::Reach;
use super::{Foreign, Style, Unusable};
use kspray_contract::{Definition, Registry, bind};
use kspray_data::files;
use kspray_data::{Error, Map, Result, Value, settings};
use kspray_project::playbook::{self, Catalog};

/// Built-in modules that get their files from Ansible's own action plugin. kspray's do the work of both.
const NEED_THEIR_ACTION: [&str; 7] = [
    "assemble",
    "copy",
    "fetch",
    "script",
    "template",
    "unarchive",
    "uri",
];

/// From ansible.cfg and the environment.
#[derive(Clone, Default)]
pub struct SearchPaths {
    pub modules: Vec<PathBuf>,
    pub module_utils: Vec<PathBuf>,
    pub actions: Vec<PathBuf>,
    pub collections: Vec<PathBuf>,
    /// Whether the collections that pip installed count.
    pub scans_python: bool,
    /// Of files that lie beside modules.
    pub ignored_endings: Vec<String>,
}

impl SearchPaths {
    pub fn of(config: &Map) -> Self {
        Self {
            modules: settings::DEFAULT_MODULE_PATH.folders(config),
            module_utils: settings::DEFAULT_MODULE_UTILS_PATH.folders(config),
            actions: settings::DEFAULT_ACTION_PLUGIN_PATH.folders(config),
            collections: settings::COLLECTIONS_PATHS.folders(config),
            scans_python: settings::COLLECTIONS_SCAN_SYS_PATH.value(config),
            ignored_endings: settings::MODULE_IGNORE_EXTS.value(config),
        }
    }
}

/// As in Ansible, the folders of each playbook and role count from the moment that it is read.
pub struct Places {
    pub(super) configured: SearchPaths,
    bases: Mutex<Vec<PathBuf>>,
}

impl Places {
    fn with_bases(&self, name: &str, configured: &[PathBuf]) -> Vec<PathBuf> {
        let bases = self.bases.lock();
        let folders = bases.iter().map(|base| base.join(name));
        let folders = folders.chain(configured.iter().cloned());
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

/// What a name means: an action plugin if there is one, and otherwise the module.
pub(super) struct Named {
    /// With its collection.
    pub name: String,
    pub module: Option<Module>,
    pub action: Option<String>,
}

impl Named {
    pub fn plain(module: Module) -> Self {
        Self {
            name: module.name().into(),
            module: Some(module),
            action: None,
        }
    }
}

#[derive(Clone)]
pub struct Library {
    pub(super) built_in: Arc<Registry>,
    pub(super) places: Arc<Places>,
    known: Arc<Mutex<Known>>,
}

/// The files of a folder and of those directly in it, by their names without an ending.
pub(super) fn index(
    folder: &Path,
    configured: &SearchPaths,
) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .max_depth(2)
        .follow_links(true)
        .into_iter()
        .flatten();
    let paths = entries
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path);
    let is_wanted = |path: &PathBuf| {
        let (name, endings) = (files::name(path), &configured.ignored_endings);
        !endings.iter().any(|it| name.ends_with(it))
    };
    let rank = |path: &PathBuf| {
        let is_python = path.extension().is_some_and(|ending| ending == "py");
        (path.components().count(), !is_python, path.clone())
    };
    paths
        .filter(is_wanted)
        .sorted_by_key(rank)
        .filter_map(|path| Some((path.file_stem()?.to_str()?.to_owned(), path)))
}

impl Library {
    pub fn new(built_in: Registry, configured: SearchPaths) -> Self {
        let library = Self {
            built_in: built_in.into(),
            places: Arc::new(Places {
                configured,
                bases: Mutex::default(),
            }),
            known: Arc::default(),
        };
        library.reindex();
        library
    }

    fn reindex(&self) {
        let first_of_each = |name, configured| {
            let folders = self.places.with_bases(name, configured);
            folders
                .iter()
                .flat_map(|folder| index(folder, &self.places.configured))
                .unique_by(|(name, _)| name.clone())
                .collect()
        };
        let mut known = self.known.lock();
        known.own_files = first_of_each("library", &self.places.configured.modules);
        known.own_actions = first_of_each("action_plugins", &self.places.configured.actions);
    }

    fn own(&self, name: &str) -> Option<Named> {
        let known = self.known.lock();
        let file = known.own_files.get(name).cloned();
        let has_action = known.own_actions.contains_key(name);
        drop(known);
        let is_wrapped = file.is_some() && NEED_THEIR_ACTION.contains(&name);
        (file.is_some() || has_action).then(|| Named {
            name: name.into(),
            module: file.map(|file| self.load(name, "ansible.legacy", &file)),
            action: (has_action || is_wrapped).then(|| name.into()),
        })
    }

    pub(super) fn load(&self, name: &str, package: &str, file: &Path) -> Module {
        let read = || -> Result<Module> {
            if let Some(native) = self.built_in.in_place_of(file) {
                return Ok(native);
            }
            Ok(Arc::new(Foreign {
                name: name.into(),
                path: file.into(),
                style: Style::of_file(file)?,
                package: package.into(),
                places: self.places.clone(),
                support: Default::default(),
            }))
        };
        let mut known = self.known.lock();
        let module = known
            .by_file
            .entry(file.into())
            .or_insert_with(|| read().unwrap_or_else(|reason| unusable(name, reason)));
        module.clone()
    }

    /// The project's own modules come before the built-in ones, and those before installed ones.
    fn resolve(&self, name: &str, collections: &[String]) -> Option<Named> {
        let qualified = || {
            collections
                .iter()
                .filter(|_| !name.contains('.'))
                .map(|collection| format!("{collection}.{name}"))
        };
        let short = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        // Finding Ansible's installation starts Python, so that comes last.
        qualified()
            .find_map(|full| self.in_collection(&full, Reach::Project))
            .or_else(|| self.own(short))
            .or_else(|| self.built_in.find(name).map(Named::plain))
            .or_else(|| qualified().find_map(|full| self.in_collection(&full, Reach::Python)))
            .or_else(|| self.in_collection(&in_full(short), Reach::Python))
    }

    fn bound(&self, named: Named) -> Option<playbook::Module> {
        let Some(plugin) = named.action else {
            return named.module.map(bind);
        };
        let action = Action {
            name: named.name,
            plugin,
            library: self.clone(),
        };
        Some(bind(Arc::new(action)))
    }

    /// What an action plugin means by a module. Such a call may have options that only Ansible's own takes.
    pub(super) fn without_action(&self, name: &str, arguments: &Map) -> Result<Module> {
        let module = self.resolve(name, &[]).and_then(|named| named.module);
        let module = module.or_else(|| self.built_in.find(name));
        let is_enough = module.as_ref().is_some_and(|module| {
            let does_both = module.manual().is_some()
                && NEED_THEIR_ACTION.contains(&module.name())
                && arguments.get("remote_src").and_then(Value::to_bool) != Some(true);
            !does_both && module.check(arguments, true).is_ok()
        });
        let original = || {
            let full = in_full(name.trim_start_matches("ansible.legacy."));
            (!is_enough).then(|| self.in_collection(&full, Reach::OnlyPython)?.module)?
        };
        (original().or(module)).ok_or_else(|| Error::new(format!("there is no module `{name}`")))
    }
}

fn in_full(name: &str) -> String {
    match name.contains('.') {
        true => name.into(),
        false => format!("ansible.builtin.{name}"),
    }
}

impl Catalog for Library {
    fn find(&self, name: &str, collections: &[String]) -> Option<playbook::Module> {
        self.bound(self.resolve(name, collections)?)
    }

    fn original(&self, full_name: &str) -> Option<playbook::Module> {
        self.bound(self.in_collection(full_name, Reach::OnlyPython)?)
    }

    fn lacks(
        &self,
        module: &playbook::Module,
        arguments: &Map,
    ) -> Option<(&'static str, Vec<String>)> {
        let manual = kspray_contract::definition(module).manual()?;
        let is_known = |name: &&str| manual.options.iter().any(|it| it.names.contains(name));
        let lacking = arguments.names().filter(|name| !is_known(name));
        let lacking = lacking.map(String::from).collect_vec();
        let is_closed = !manual.about.any_option && !module.is_free_form();
        (is_closed && !lacking.is_empty()).then_some((manual.about.full_name, lacking))
    }

    fn built_in(&self, name: &str) -> Option<playbook::Module> {
        self.built_in.find(name).map(bind)
    }

    fn names(&self) -> Vec<&str> {
        self.built_in.names()
    }

    fn add(&self, base: &Path) {
        let mut bases = self.places.bases.lock();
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
    }

    fn advice(&self, name: &str) -> Option<String> {
        let (namespace, collection, _) = name.splitn(3, '.').collect_tuple()?;
        let is_core = matches!((namespace, collection), ("ansible", "builtin" | "legacy"));
        if is_core || (self.places.collection(namespace, collection, true)).is_some() {
            return None;
        }
        Some(format!(
            "the collection {namespace}.{collection} is not installed; its modules also need ansible-core on the controller"
        ))
    }
}

pub(super) fn unusable(name: &str, reason: Error) -> Module {
    Arc::new(Unusable {
        name: name.into(),
        reason,
    })
}
