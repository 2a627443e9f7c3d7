//! Reads of files and folders.

use crate::{Algorithm, Attributes, HostPath};

/// All that is needed to describe a path or to change it.
///
/// One fork for a path that exists, and one more for each of `checksum` and `content`. Probes that
/// travel together share the first two.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Look {
    pub(crate) path: HostPath,
    pub(crate) inside: Option<String>,
    pub(crate) follow: bool,
    pub(crate) follows_to_nowhere: bool,
    pub(crate) checksum: bool,
    pub(crate) may_be_large: bool,
    pub(crate) content_limit: Option<u64>,
    pub(crate) flags: bool,
}

impl Look {
    pub fn at(path: impl Into<HostPath>) -> Self {
        Self {
            path: path.into(),
            inside: None,
            follow: false,
            follows_to_nowhere: false,
            checksum: false,
            may_be_large: false,
            content_limit: None,
            flags: false,
        }
    }

    /// Looks at what a link points to, if that exists.
    pub fn follow(self, follow: bool) -> Self {
        Self { follow, ..self }
    }

    /// Looks where a link points, also if nothing is there yet.
    pub fn follow_always(self) -> Self {
        Self {
            follow: true,
            follows_to_nowhere: true,
            ..self
        }
    }

    /// Looks at `name` inside the path, if the path is a folder.
    pub fn or_inside(self, name: &str) -> Self {
        Self {
            inside: Some(name.into()),
            ..self
        }
    }

    pub fn checksum(self) -> Self {
        Self {
            checksum: true,
            ..self
        }
    }

    /// Its checksum then costs a little more if it is small, and much less if not.
    pub fn may_be_large(self, may_be_large: bool) -> Self {
        Self {
            may_be_large,
            ..self
        }
    }

    pub fn content(self) -> Self {
        self.content_up_to(u64::MAX)
    }

    /// Reads only the start of a larger file.
    pub fn content_up_to(self, bytes: u64) -> Self {
        Self {
            content_limit: Some(bytes),
            ..self
        }
    }

    /// Also reads what only these attributes need.
    pub fn for_setting(self, attributes: &Attributes) -> Self {
        Self {
            flags: attributes.attributes.is_some(),
            ..self
        }
    }
}

/// All that lies in a folder, sorted by path. Empty unless the root is a folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Tree {
    pub(crate) root: HostPath,
    pub(crate) depth: Option<u32>,
    pub(crate) follow: bool,
    pub(crate) enter_links: bool,
    pub(crate) checksums: Option<Algorithm>,
    pub(crate) links: bool,
    pub(crate) partial: bool,
}

impl Tree {
    pub fn under(root: impl Into<HostPath>) -> Self {
        Self {
            root: root.into(),
            depth: None,
            follow: false,
            enter_links: false,
            checksums: None,
            links: false,
            partial: false,
        }
    }

    pub fn depth(self, depth: Option<u32>) -> Self {
        Self { depth, ..self }
    }

    /// Sees what links point to in place of the links.
    pub fn follow(self, follow: bool) -> Self {
        Self { follow, ..self }
    }

    /// Also lists what lies behind links to folders. The links themselves are seen as links.
    pub fn enter_links(self, enter_links: bool) -> Self {
        Self {
            enter_links,
            ..self
        }
    }

    pub fn checksums(self, checksums: Option<Algorithm>) -> Self {
        Self { checksums, ..self }
    }

    /// Reads where links point.
    pub fn links(self) -> Self {
        Self {
            links: true,
            ..self
        }
    }

    /// Passes over what cannot be read.
    pub fn partial(self) -> Self {
        Self {
            partial: true,
            ..self
        }
    }
}

/// What `stat` tells of a path, if it is there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Status {
    pub path: HostPath,
    pub follow: bool,
    pub checksum: Option<Algorithm>,
    pub mime: bool,
    pub flags: bool,
}

/// Many paths below `dest`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Survey {
    pub dest: HostPath,
    pub entries: Vec<(String, Sought)>,
}

/// What a `Survey` reads of a path, besides its metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sought {
    Folder,
    Link,
    Nothing,
    /// The SHA-256.
    Checksum,
    /// Only of a file that has this size, but another time.
    ChecksumUnless {
        size: u64,
        time: i64,
    },
}

/// A file's bytes, if it exists. To change the file, use `Look`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Content(pub(crate) HostPath);

impl Content {
    pub fn of(path: impl Into<HostPath>) -> Self {
        Self(path.into())
    }
}

/// Whether a path exists, following links. No fork.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Exists(pub(crate) HostPath);

impl Exists {
    pub fn at(path: impl Into<HostPath>) -> Self {
        Self(path.into())
    }
}

/// A pattern as the host expands it, and whether any path or link fits it. No fork.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Matches(pub HostPath);

/// The path with its `~` and `$NAME` expanded. No fork.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expansion(pub HostPath);

/// Where each path leads, or `None` if that is a link. None at all if a file has several names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Places(pub Vec<HostPath>);

#[derive(Clone)]
pub struct Place {
    /// Without links, and ending at the first part that does not exist.
    pub path: std::path::PathBuf,
    pub is_folder: bool,
    pub is_behind_link: bool,
}
