//! The roles and collections that a folder holds.

use std::path::{Path, PathBuf};

use super::collection::Collection;
use super::roles::{installed_version, meta_file};
use kspray_data::{Result, files, warnings};

pub struct Installed {
    pub name: String,
    pub version: Option<String>,
    pub folder: PathBuf,
}

fn folders_in(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut paths = files::list(folder)?;
    paths.retain(|path| path.is_dir());
    Ok(paths)
}

/// As in Ansible, a folder without meta/main.yml is no installed role.
pub fn roles(folder: &Path) -> Result<Vec<Installed>> {
    let folders = folders_in(folder)?.into_iter();
    let described = folders
        .filter(|role| meta_file(role, "main").is_some())
        .map(|folder| Installed {
            name: files::name(&folder),
            version: installed_version(&folder),
            folder,
        });
    Ok(described.collect())
}

/// `root` is a folder named `ansible_collections`.
pub fn collections(root: &Path) -> Result<Vec<Installed>> {
    let mut found = Vec::new();
    for namespace in folders_in(root)? {
        for folder in folders_in(&namespace)? {
            let collection = Collection::open(&folder)
                .map_err(warnings::warn)
                .unwrap_or_default();
            found.push(Installed {
                name: format!("{}.{}", files::name(&namespace), files::name(&folder)),
                version: collection.map(|it| it.version.to_string()),
                folder,
            });
        }
    }
    Ok(found)
}
