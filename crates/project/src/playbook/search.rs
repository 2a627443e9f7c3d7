//! Where playbooks, roles and task files are looked for.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Inherited, Loader};
use crate::galaxy::namespaces_folder;
use kspray_data::{Error, Result, Text, files, warnings};

const EXTENSIONS: [&str; 4] = [".yml", ".yaml", ".json", ""];

pub struct FoundRole {
    pub path: PathBuf,
    pub collection: Option<String>,
}

/// The file `name` in `folder`, with any of the usual extensions or none.
pub fn with_extension(folder: &Path, name: &str) -> Option<PathBuf> {
    EXTENSIONS
        .iter()
        .map(|extension| folder.join(format!("{name}{extension}")))
        .find(|path| files::is_file(path))
}

pub fn task_file(name: &Text, inherited: &Inherited) -> Result<PathBuf> {
    find("task file", name, &inherited.task_folders(), files::is_file)
}

/// `name` in the first of `folders` where it `fits`.
fn find(what: &str, name: &Text, folders: &[PathBuf], fits: fn(&Path) -> bool) -> Result<PathBuf> {
    let mut candidates = folders.iter().map(|folder| path_in(folder, name));
    candidates.find(|path| fits(path)).ok_or_else(|| {
        let shown = folders.iter().map(|folder| files::shown(folder));
        Error::new(format!("the {what} `{name}` was not found"))
            .at(name.place())
            .note(format!("looked in {}", shown.unique().join(", ")))
    })
}

fn path_in(folder: &Path, name: &str) -> PathBuf {
    files::normalize(&folder.join(files::expand_home(name)))
}

/// The collection that holds `path`, as `namespace.name`.
pub fn collection_of(path: &Path) -> Option<String> {
    let inside = path.iter().skip_while(|it| *it != "ansible_collections");
    let (namespace, name) = inside.skip(1).next_tuple()?;
    Some(format!("{}.{}", namespace.display(), name.display()))
}

fn built_in_folder(name: &str) -> PathBuf {
    Path::new(files::BUILT_IN).join(name)
}

impl Loader {
    /// The built-in playbook that `name` means, unless a file has that name.
    pub fn built_in_playbook(name: &str) -> Option<PathBuf> {
        let short = files::in_built_in_collection(name).unwrap_or(name);
        let path = built_in_folder("playbooks").join(format!("{short}.yml"));
        (!name.contains('/') && !files::is_file(name.as_ref()) && files::is_file(&path))
            .then_some(path)
    }

    /// A playbook on the command line or in `import_playbook`: a file in `folder`, or a collection's.
    pub fn find_playbook(&self, name: &Text, folder: &Path) -> Result<PathBuf> {
        let in_collection = || {
            let (collection, rest) = self.in_collection(name, folder)?;
            with_extension(&collection.join("playbooks"), rest)
                .or_else(|| with_extension(&collection.join("playbooks"), &rest.replace('.', "/")))
        };
        Some(path_in(folder, name))
            .filter(|file| files::is_file(file))
            .or_else(in_collection)
            .or_else(|| Self::built_in_playbook(name))
            .ok_or_else(|| {
                let built_in = files::list(&built_in_folder("playbooks")).unwrap_or_default();
                let mut names = built_in
                    .iter()
                    .filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".yml"));
                Error::new(format!("the playbook `{name}` was not found"))
                    .at(name.place())
                    .note(format!("the built-in playbooks are: {}", names.join(", ")))
            })
    }

    /// For `namespace.collection.rest`, the collection's folder and the rest.
    pub(super) fn in_collection<'a>(
        &self,
        name: &'a str,
        playbook_dir: &Path,
    ) -> Option<(PathBuf, &'a str)> {
        let (namespace, collection, rest) = name.splitn(3, '.').collect_tuple()?;
        let own = playbook_dir
            .ancestors()
            .find(|folder| folder.ends_with("ansible_collections"));
        let beside = playbook_dir.join("collections");
        let mut folders = itertools::chain([&beside], &self.options.collections_path)
            .map(|root| namespaces_folder(root))
            .chain(own.map(Path::to_owned))
            .map(|root| root.join(namespace).join(collection));
        Some((folders.find(|folder| folder.is_dir())?, rest))
    }

    pub(super) fn find_role(&self, name: &Text, inherited: &Inherited) -> Result<FoundRole> {
        let searched = inherited.collections.iter();
        let qualified = searched.map(|collection| format!("{collection}.{name}"));
        let in_collection = qualified.chain([name.to_string()]).find_map(|full| {
            let (folder, role) = self.in_collection(&full, &inherited.playbook_dir)?;
            let path = folder.join("roles").join(role.replace('.', "/"));
            let collection = Some(full[..full.len() - role.len() - 1].to_owned());
            path.is_dir()
                .then_some((full, FoundRole { path, collection }))
        });
        if let Some((full, found)) = in_collection {
            self.check_runtime(&full.into(), inherited)?;
            return Ok(found);
        }
        let short = files::in_built_in_collection(name);
        let built_in = files::is_built_in(&inherited.playbook_dir) || short.is_some();
        let name = &short.map_or(name.clone(), |short| name.derive(short));
        let overrides = self.options.overrides.iter().cloned();
        let of_collection = overrides.chain([built_in_folder("roles")]);
        let folders: Vec<PathBuf> = if built_in {
            of_collection.collect()
        } else {
            let siblings = inherited.role().and_then(|role| role.path.parent());
            let siblings = siblings.filter(|folder| !files::is_built_in(folder));
            // An exported playbook has its roles beside its own folder, as in any collection.
            let exported = [files::normalize(&inherited.playbook_dir.join("../roles"))]
                .into_iter()
                .chain(of_collection);
            let own = [inherited.playbook_dir.join("roles")]
                .into_iter()
                .chain(self.options.roles_path.iter().cloned());
            own.chain(siblings.map(Path::to_owned))
                .chain([
                    inherited.playbook_dir.to_path_buf(),
                    files::normalize(".".as_ref()),
                ])
                .chain(exported.filter(|_| self.options.uses_built_in))
                .collect()
        };
        let path = find("role", name, &folders, files::is_dir)?;
        if built_in && !files::is_built_in(&path) {
            let shown = files::shown(&path);
            let message = format!("{shown} overrides the built-in role `{name}`");
            warnings::warn(Error::new(message));
        }
        Ok(FoundRole {
            path,
            collection: None,
        })
    }
}
