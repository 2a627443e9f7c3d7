//! Modules of installed collections, and the redirections in their `meta/runtime.yml`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use parking_lot::Mutex;

use super::library::{Library, Named, Places, index, unusable};
use kspray_data::{Error, Value, yaml};
use kspray_python::installation;

/// More redirections than this in a row are a circle.
const MOST_REDIRECTIONS: usize = 10;

/// Where a module is looked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Among kspray's own, and in `collections_path`.
    Project,
    /// Also in what pip has installed.
    Python,
    /// As `Python`, passing over kspray's own.
    OnlyPython,
}

impl Places {
    /// With `in_python`, those that pip installed count too.
    pub(super) fn collection(
        &self,
        namespace: &str,
        name: &str,
        in_python: bool,
    ) -> Option<PathBuf> {
        let inside = |root: PathBuf| {
            let root = if root.ends_with("ansible_collections") {
                root
            } else {
                root.join("ansible_collections")
            };
            Some(root.join(namespace).join(name)).filter(|folder| folder.is_dir())
        };
        let from_pip = || {
            let ansible = (in_python && self.configured.scans_python).then(installation)?;
            ansible.ok()?.collections().find_map(inside)
        };
        let configured = self.collections().into_iter().find_map(inside);
        configured.or_else(from_pip)
    }
}

/// What a `runtime.yml` says of one of its `modules`, or of an `action`.
fn routing(file: &Path, kind: &str, name: &str) -> Option<Value> {
    static READ: LazyLock<Mutex<HashMap<PathBuf, Option<Value>>>> = LazyLock::new(Mutex::default);
    let mut read = READ.lock();
    let runtime = read
        .entry(file.into())
        .or_insert_with(|| yaml::parse_data(&std::fs::read_to_string(file).ok()?).ok());
    let routes = runtime.as_ref()?.get("plugin_routing")?;
    routes.get(kind)?.get(name).cloned()
}

impl Library {
    /// `full` starts with the collection.
    pub(super) fn in_collection(&self, full: &str, reach: Reach) -> Option<Named> {
        let (mut full, in_python) = (full.to_owned(), reach != Reach::Project);
        for _ in 0..MOST_REDIRECTIONS {
            if reach != Reach::OnlyPython
                && let Some(module) = self.built_in.find(&full)
            {
                return Some(Named::plain(module));
            }
            let (namespace, collection, name) = full.splitn(3, '.').collect_tuple()?;
            if name.contains('/') {
                return None;
            }
            let is_core = (namespace, collection) == ("ansible", "builtin");
            let (root, plugins, runtime, package) = if is_core {
                let root = in_python.then(installation)?.ok()?.package.clone();
                let runtime = root.join("config/ansible_builtin_runtime.yml");
                (root.clone(), root, runtime, "ansible".to_owned())
            } else {
                let root = self.places.collection(namespace, collection, in_python)?;
                let package = format!("ansible_collections.{namespace}.{collection}.plugins");
                let (plugins, runtime) = (root.join("plugins"), root.join("meta/runtime.yml"));
                (root, plugins, runtime, package)
            };
            let route = routing(&runtime, "modules", name).unwrap_or_default();
            if let Some(tombstone) = route.get("tombstone") {
                let advice = tombstone.get("warning_text").map(Value::to_string);
                let advice = advice.unwrap_or_default();
                let reason =
                    format!("the module `{full}` was removed from its collection. {advice}");
                return Some(Named::plain(unusable(name, Error::new(reason.trim_end()))));
            }
            if let Some(target) = route.get("redirect") {
                full = target.to_string();
                continue;
            }
            let inside = format!("modules.{name}");
            let (subpackage, name) = inside.rsplit_once('.')?;
            let folder = plugins.join(subpackage.replace('.', "/"));
            let python_file = |folder: &Path| {
                Some(folder.join(format!("{name}.py"))).filter(|file| file.is_file())
            };
            let file = python_file(&folder).or_else(|| {
                index(&folder, &self.places.configured)
                    .find(|(stem, _)| stem == name)
                    .map(|(_, file)| file)
            });
            let redirected = routing(&runtime, "action", name).unwrap_or_default();
            let named = route.get("action_plugin").or(redirected.get("redirect"));
            let own_action = python_file(&root.join("plugins/action")).map(|_| full.clone());
            let action = own_action.or(named.map(Value::to_string));
            let module =
                file.map(|file| self.load(name, &format!("{package}.{subpackage}"), &file));
            return (module.is_some() || action.is_some()).then_some(Named {
                name: full,
                module,
                action,
            });
        }
        None
    }
}
