//! One file, folder or link of a bundle.

use itertools::Itertools;

use crate::{Attributes, Source};
use kspray_data::{Result, bail};

#[derive(Clone, Debug)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
    pub attributes: Attributes,
    pub sha256: Option<String>,
    pub mtime: Option<i64>,
    pub only_if_new: bool,
    pub mode_if_new: Option<u32>,
}

#[derive(Clone, Debug)]
pub enum EntryKind {
    File(Source),
    Directory,
    Link(String),
}

impl Entry {
    /// Paths start at the bundle's `dest`, with or without a leading slash.
    pub fn file(path: impl Into<String>, content: impl Into<Source>) -> Self {
        Self::new(path.into(), EntryKind::File(content.into()))
    }

    /// The path `.` is `dest` itself.
    pub fn directory(path: impl Into<String>) -> Self {
        Self::new(path.into(), EntryKind::Directory)
    }

    pub fn link(path: impl Into<String>, target: impl Into<String>) -> Self {
        Self::new(path.into(), EntryKind::Link(target.into()))
    }

    fn new(path: String, kind: EntryKind) -> Self {
        Self {
            path,
            kind,
            attributes: Attributes::default(),
            sha256: None,
            mtime: None,
            only_if_new: false,
            mode_if_new: None,
        }
    }

    pub fn attributes(self, attributes: Attributes) -> Self {
        Self { attributes, ..self }
    }

    /// The content's checksum, which is then not computed. A large file gets a time made from it,
    /// so that the host need not hash that file again either while its size and time stay.
    pub fn sha256(self, hex: impl Into<String>) -> Self {
        Self {
            sha256: Some(hex.into().to_lowercase()),
            ..self
        }
    }

    /// The time of the last change, in seconds since 1970.
    pub fn mtime(self, mtime: Option<i64>) -> Self {
        Self { mtime, ..self }
    }

    /// Gives the attributes only to a path that has to be made.
    pub fn only_if_new(self) -> Self {
        Self {
            only_if_new: true,
            ..self
        }
    }

    /// The mode of a path that has to be made, whatever the attributes say.
    pub fn mode_if_new(self, mode: u32) -> Self {
        Self {
            mode_if_new: Some(mode),
            ..self
        }
    }

    /// A time from 2001 to 2010 that stands for the known checksum of a large file.
    pub fn stamp(&self) -> Option<i64> {
        const LARGE: u64 = 1 << 20;
        let (EntryKind::File(source), Some(sha256), None) = (&self.kind, &self.sha256, self.mtime)
        else {
            return None;
        };
        let offset = i64::from_str_radix(sha256.get(..7)?, 16).ok()?;
        (source.size().ok()? >= LARGE).then_some(1_000_000_000 + offset)
    }

    pub fn time(&self) -> Option<i64> {
        self.mtime.or_else(|| self.stamp())
    }

    pub fn clean_path(&self) -> Result<String> {
        if self.path.contains('\0') || self.path.split('/').any(|part| part == "..") {
            let path = self.path.escape_debug();
            bail!("the path `{path}` must stay inside `dest`");
        }
        let parts = self.path.split('/');
        Ok(parts.filter(|part| !matches!(*part, "" | ".")).join("/"))
    }
}
