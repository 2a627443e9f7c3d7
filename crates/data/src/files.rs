//! The controller's files, with the embedded playbooks and roles under one made-up folder.

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use include_dir::{Dir, DirEntry};
use regex::{Captures, Regex};

use crate::error::{Attempt, Error, Result};

/// Of what is read whole. Files that modules copy are streamed.
const LARGEST_MIB: u64 = 256;

/// Holds `addons`, `playbooks` and `roles`.
pub const BUILT_IN: &str = "/<built-in>";

static MOUNTED: OnceLock<(&str, &[(&str, Dir)])> = OnceLock::new();

/// Puts a collection's folders, by their names, under `BUILT_IN`.
pub fn mount(collection: &'static str, folders: &'static [(&str, Dir)]) {
    MOUNTED.get_or_init(|| (collection, folders));
}

/// `name` without the built-in collection's, if it starts with that.
pub fn in_built_in_collection(name: &str) -> Option<&str> {
    name.strip_prefix(MOUNTED.get()?.0)?.strip_prefix('.')
}

pub fn is_built_in(path: &Path) -> bool {
    path.starts_with(BUILT_IN)
}

fn embedded(path: &Path) -> Option<DirEntry<'static>> {
    let path = normalize(path);
    MOUNTED.get()?.1.iter().find_map(|(name, folder)| {
        let rest = path.strip_prefix(Path::new(BUILT_IN).join(name)).ok()?;
        if rest.as_os_str().is_empty() {
            return Some(DirEntry::Dir(folder.clone()));
        }
        folder.get_entry(rest).cloned()
    })
}

pub fn is_file(path: &Path) -> bool {
    if is_built_in(path) {
        matches!(embedded(path), Some(DirEntry::File(_)))
    } else {
        path.exists() && !path.is_dir()
    }
}

pub fn is_dir(path: &Path) -> bool {
    if is_built_in(path) {
        matches!(embedded(path), Some(DirEntry::Dir(_)))
    } else {
        path.is_dir()
    }
}

pub fn exists(path: &Path) -> bool {
    if is_built_in(path) {
        embedded(path).is_some()
    } else {
        path.exists()
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if is_built_in(path)
        && let Some(DirEntry::File(file)) = embedded(path)
    {
        return Ok(file.contents().to_vec());
    }
    let read = || {
        let file = std::fs::File::open(path)?;
        if file.metadata()?.len() > LARGEST_MIB << 20 {
            Err(too_large())
        } else {
            read_all(file)
        }
    };
    read().attempt(|| format!("cannot read {}", shown(path)))
}

/// Refuses more than the stated limit, since a device or a program's output may have no end.
pub fn read_all(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take((LARGEST_MIB << 20) + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_MIB << 20 {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

fn too_large() -> Error {
    Error::new(format!("it is larger than {LARGEST_MIB} MiB"))
}

/// A folder's entries, sorted by name.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = if is_built_in(folder)
        && let Some(DirEntry::Dir(found)) = embedded(folder)
    {
        let names = found
            .entries()
            .iter()
            .filter_map(|entry| entry.path().file_name());
        names.map(|name| folder.join(name)).collect()
    } else {
        std::fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .attempt(|| format!("cannot list {}", shown(folder)))?
    };
    paths.sort();
    Ok(paths)
}

/// An absolute path without `.` and `..`. Links are not followed, as in Python's `abspath`.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(path)
        .as_deref()
        .unwrap_or(path)
        .components()
    {
        match part {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// Replaces a leading `~` with the controller's home folder.
pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// Replaces `$NAME` and `${NAME}`. One that is not set stays as it is.
pub fn expand_variables(text: &str) -> String {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$(?:[A-Za-z0-9_]+|\{[^}]*\})").expect("a valid pattern"));
    let value = |found: &Captures| {
        std::env::var(found[0].trim_matches(['$', '{', '}'])).unwrap_or_else(|_| found[0].into())
    };
    VARIABLE.replace_all(text, value).into_owned()
}

/// The folder that an `XDG_*_HOME` variable names, or else `usual`.
pub fn xdg_folder(variable: &str, usual: &str) -> PathBuf {
    let named = std::env::var_os(variable).filter(|folder| !folder.is_empty());
    named.map_or_else(|| expand_home(usual), PathBuf::from)
}

/// A path as messages give it: relative to the working folder when it lies inside.
pub fn shown(path: &Path) -> String {
    let base = if is_built_in(path) {
        "/".into()
    } else {
        std::env::current_dir().unwrap_or_default()
    };
    let short = path
        .strip_prefix(base)
        .ok()
        .filter(|rest| !rest.as_os_str().is_empty());
    short.unwrap_or(path).display().to_string()
}

/// Its last part.
pub fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
