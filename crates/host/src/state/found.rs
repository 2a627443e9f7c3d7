//! What is at a path.

use std::collections::HashMap;
use std::sync::OnceLock;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Entry;
use crate::platform::Packers;
use kspray_data::python::from_bytes;
use kspray_data::{Map, Result, bail, map};

#[derive(Clone, Debug, Default)]
pub struct Found {
    /// Expanded, and resolved if a link was followed.
    pub path: String,
    /// Expanded, with no link followed.
    pub unresolved: String,
    /// `None` if nothing is there.
    pub metadata: Option<Metadata>,
    /// What the path, as it was given, links to.
    pub link: Option<String>,
    /// The SHA-1 of a regular file.
    pub checksum: Option<String>,
    pub content: Option<Vec<u8>>,
    /// All of the content was asked for, so a change of the file is an edit of that content.
    pub is_read_whole: bool,
    /// `content` as a value's text, once it is needed.
    pub text: OnceLock<String>,
    /// The letters that lsattr shows.
    pub flags: Option<String>,
    /// The SELinux context, where SELinux is on.
    pub label: Option<String>,
    /// How many of the folders that lead to it are missing.
    pub missing_parents: usize,
    /// In place of the first of them is something that is no folder.
    pub is_blocked: bool,
    /// A folder above it that is reached through a link or a relative path, and where that really is.
    pub alias: Option<(String, String)>,
    pub umask: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
    Link,
    Other,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metadata {
    /// With the bits of the file's type.
    pub raw_mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub size: u64,
    pub links: u64,
    pub inode: u64,
    pub device: u64,
    pub atime: i64,
    pub mtime: i64,
    /// The number, if it has no name.
    pub owner: String,
    pub group: String,
}

impl Metadata {
    pub fn kind(&self) -> FileKind {
        match self.raw_mode >> 12 {
            0o10 => FileKind::File,
            0o04 => FileKind::Directory,
            0o12 => FileKind::Link,
            _ => FileKind::Other,
        }
    }

    pub fn mode(&self) -> u32 {
        self.raw_mode & 0o7777
    }

    /// As the `file` module calls it.
    pub fn state(&self) -> &'static str {
        match self.kind() {
            FileKind::Directory => "directory",
            FileKind::Link => "link",
            _ if self.links > 1 => "hard",
            _ => "file",
        }
    }
}

/// The last `count` folders that lead to a path, from the top down.
fn last_parents(path: &str, count: usize) -> Vec<String> {
    let path = path.trim_end_matches('/');
    let parents = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    let is_named = |it: &&str| !matches!(it.rsplit('/').next(), Some("" | "." | ".."));
    let parents = parents.take(count).filter(is_named).collect_vec();
    parents.into_iter().rev().map(String::from).collect()
}

impl Found {
    pub fn missing(path: &str, umask: u32) -> Self {
        Self {
            path: path.into(),
            umask,
            ..Self::default()
        }
    }

    pub fn has_parent(&self) -> bool {
        self.missing_parents == 0
    }

    pub fn missing_folders(&self) -> Vec<String> {
        last_parents(&self.path, self.missing_parents)
    }

    pub fn exists(&self) -> bool {
        self.metadata.is_some()
    }

    pub fn kind(&self) -> Option<FileKind> {
        self.metadata.as_ref().map(Metadata::kind)
    }

    pub fn is_directory(&self) -> bool {
        self.kind() == Some(FileKind::Directory)
    }

    /// The content, or nothing for a file that is not there. A `Source` made of it has the same bytes.
    pub fn text(&self) -> Result<&str> {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = self.bytes() {
            bail!("cannot edit {}: it is UTF-16", self.path);
        }
        Ok(self.text.get_or_init(|| from_bytes(self.bytes())))
    }

    pub fn bytes(&self) -> &[u8] {
        self.content.as_deref().unwrap_or_default()
    }

    /// The path of something inside it.
    pub fn child(&self, name: &str) -> String {
        format!("{}/{name}", self.path.trim_end_matches('/'))
    }

    /// The folder that holds it.
    pub fn parent(&self) -> &str {
        match self.path.trim_end_matches('/').rsplit_once('/') {
            Some(("", _)) => "/",
            Some((parent, _)) => parent,
            None => ".",
        }
    }

    /// The result fields that Ansible adds for a path that exists.
    pub fn fields(&self) -> Map {
        let Some(metadata) = &self.metadata else {
            return Map::new();
        };
        let mut fields = map! {
            "uid" => metadata.uid,
            "gid" => metadata.gid,
            "owner" => &metadata.owner,
            "group" => &metadata.group,
            "mode" => format!("0{:03o}", metadata.mode()),
            "state" => metadata.state(),
            "size" => metadata.size,
        };
        if let Some(label) = &self.label {
            fields.insert("secontext", label);
        }
        fields
    }
}

/// All that `stat` knows.
#[derive(Clone, Debug)]
pub struct Details {
    pub metadata: Metadata,
    pub atime: f64,
    pub mtime: f64,
    pub ctime: f64,
    pub blocks: u64,
    pub block_size: u64,
    pub device_type: u64,
}

/// What a `Status` found.
#[derive(Clone)]
pub struct Described {
    /// Expanded.
    pub path: String,
    pub details: Details,
    /// Which of the letters r, w and x hold for the user.
    pub access: String,
    /// A link's text, and where it leads in the end.
    pub link: Option<(String, String)>,
    pub checksum: Option<String>,
    /// The type and the character set.
    pub mime: Option<(String, String)>,
    /// The version and the letters that lsattr shows.
    pub flags: Option<(String, String)>,
}

/// Something below the root.
#[derive(Clone, Debug)]
pub struct Node {
    /// From the root.
    pub path: String,
    pub details: Details,
    pub checksum: Option<String>,
    pub link: Option<String>,
}

impl Node {
    /// `name` is as `find .` prints it.
    pub fn new(name: &str, details: Details) -> Self {
        Self {
            path: name.strip_prefix("./").unwrap_or(name).into(),
            details,
            checksum: None,
            link: None,
        }
    }

    pub fn metadata(&self) -> &Metadata {
        &self.details.metadata
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// As a `Look` would have found it.
    pub fn found_in(&self, root: &Found) -> Found {
        Found {
            path: root.child(&self.path),
            metadata: Some(self.metadata().clone()),
            link: self.link.clone(),
            checksum: self.checksum.clone(),
            umask: root.umask,
            ..Found::default()
        }
    }
}

/// What the host has at the destination.
#[derive(Clone)]
pub struct Site {
    pub dest: String,
    /// The nearest folder that exists, without links, and the way from it to a `dest` that is missing.
    pub(crate) base: String,
    pub(crate) missing: String,
    /// In place of the first missing folder is something else.
    pub(crate) is_blocked: bool,
    /// How the name of a private folder starts.
    pub(crate) mark: String,
    pub umask: u32,
    pub(crate) packers: Packers,
    pub(crate) folders: HashMap<String, String>,
    pub(crate) metadata: HashMap<String, Metadata>,
    pub(crate) sums: HashMap<String, String>,
    pub(crate) links: HashMap<String, String>,
}

impl Site {
    /// As `find .` names an entry.
    pub(crate) fn key(path: &str) -> String {
        match path {
            "" => ".".into(),
            _ => format!("./{path}"),
        }
    }

    pub fn found(&self, entry: &Entry) -> Found {
        let key = Self::key(&entry.path);
        let link = self.links.get(&key).and_then(|it| it.strip_suffix('\n'));
        Found {
            path: format!("{}/{}", self.dest.trim_end_matches('/'), entry.path),
            metadata: self.metadata.get(&key).cloned(),
            link: link.map(String::from),
            checksum: self.sums.get(&key).cloned(),
            is_blocked: self.is_blocked,
            umask: self.umask,
            ..Found::default()
        }
    }

    /// Those that lead to `dest`.
    pub(crate) fn missing_folders(&self) -> Vec<String> {
        last_parents(&self.dest, self.missing.matches('/').count())
    }

    /// Where a folder of the bundle is, without links, if it exists.
    pub fn real_folder(&self, path: &str) -> Option<&str> {
        self.folders.get(&Self::key(path)).map(String::as_str)
    }

    /// The nearest folder that exists above an entry, and the way from there to the entry.
    pub(crate) fn anchor(&self, path: &str) -> (&str, String) {
        let splits = path
            .rmatch_indices('/')
            .map(|(end, _)| (&path[..end], &path[end + 1..]));
        let existing = splits
            .chain([("", path)])
            .find_map(|(folder, rest)| Some((self.real_folder(folder)?, rest.into())));
        existing.unwrap_or_else(|| {
            let rest = format!("{}/{path}", self.missing);
            (&self.base, rest.trim_matches('/').into())
        })
    }
}
