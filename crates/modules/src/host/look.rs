//! The probe of one path: all that is needed to describe it or to change it.

use std::sync::OnceLock;

use itertools::Itertools;

use super::gathered::LATER;
use super::{Attributes, Batch, HostPath, Probe, Replies, text};
use kspray_data::error::Attempt;
use kspray_data::python::from_bytes;
use kspray_data::{Map, Result, bail, map};

pub(super) const LIBRARY: &str = include_str!("look.sh");

/// One fork for a path that exists, and one more for each of `checksum` and `content`. Probes that
/// travel together share the first two.
#[derive(Clone)]
pub struct Look {
    path: HostPath,
    inside: Option<String>,
    follow: bool,
    follows_to_nowhere: bool,
    checksum: bool,
    content_limit: Option<u64>,
    flags: bool,
}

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
    pub(crate) text: OnceLock<String>,
    /// The letters that lsattr shows.
    pub flags: Option<String>,
    /// The SELinux context, where SELinux is on.
    pub label: Option<String>,
    pub has_parent: bool,
    pub umask: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
    Link,
    Other,
}

#[derive(Clone, Debug, Default)]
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
    /// For `stat -c`, as in look.sh. Names may hold spaces, but no colon.
    pub const FORMAT: &str = "%f:%u:%g:%s:%h:%i:%d:%X:%Y:%U:%G";

    pub fn parse(line: &str) -> Option<Self> {
        let [
            mode,
            uid,
            gid,
            size,
            links,
            inode,
            device,
            atime,
            mtime,
            owner,
            group,
        ] = line.split(':').collect::<Vec<_>>().try_into().ok()?;
        let name_or =
            |name: &str, number: &str| if name == "UNKNOWN" { number } else { name }.to_owned();
        Some(Self {
            raw_mode: u32::from_str_radix(mode, 16).ok()?,
            uid: uid.parse().ok()?,
            gid: gid.parse().ok()?,
            size: size.parse().ok()?,
            links: links.parse().ok()?,
            inode: inode.parse().ok()?,
            device: device.parse().ok()?,
            atime: atime.parse().ok()?,
            mtime: mtime.parse().ok()?,
            owner: name_or(owner, uid),
            group: name_or(group, gid),
        })
    }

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

impl Look {
    pub fn at(path: impl Into<HostPath>) -> Self {
        Self {
            path: path.into(),
            inside: None,
            follow: false,
            follows_to_nowhere: false,
            checksum: false,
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

impl Probe for Look {
    type Seen = Found;

    fn ask(&self, batch: &mut Batch) {
        let inside = super::quote_name(self.inside.as_deref().unwrap_or_default());
        let follow = match (self.follow, self.follows_to_nowhere) {
            (true, true) => " always",
            (true, false) => " follow",
            (false, _) => "",
        };
        batch.add(&format!("ks_look {} {inside}{follow}", self.path.word()));
        if self.checksum {
            batch.add("ks_sum");
        }
        match self.content_limit {
            Some(u64::MAX) => batch.add(r#"if [ -f "$p" ]; then printf +; ks_read cat; fi"#),
            Some(limit) => batch.add(&format!(
                r#"if [ -f "$p" ]; then printf +; head -c {limit} "$p"; fi"#
            )),
            None => {}
        }
        if self.flags {
            batch.add(r#"lsattr -d "$p""#);
        }
    }

    fn read(&self, replies: &mut Replies) -> Result<Found> {
        let attempt = || format!("cannot read {}", self.path);
        let first_word = |bytes: &[u8]| text(bytes).split_whitespace().next().map(String::from);
        let printed = from_bytes(&replies.stdout(attempt)?);
        let [link, unresolved, path, parent, rest] =
            printed.split('\0').collect_array().attempt(attempt)?;
        let mut lines = rest.lines();
        let umask = lines.next().unwrap_or_default();
        let (metadata, label) = match lines.next() {
            Some(LATER) => {
                let gathered = replies.gathered()?;
                (
                    gathered.metadata.get(path).cloned(),
                    gathered.labels.get(path).cloned(),
                )
            }
            Some(line) => (
                Some(Metadata::parse(line).attempt(attempt)?),
                lines.next().map(String::from),
            ),
            None => (None, None),
        };
        let dashed = path
            .strip_prefix("./")
            .filter(|_| self.path.as_str().starts_with('-'));
        let mut found = Found {
            path: dashed.unwrap_or(path).into(),
            metadata,
            label: label.filter(|label| label.contains(':')),
            unresolved: unresolved.into(),
            link: link.strip_suffix('\n').map(String::from),
            is_read_whole: self.content_limit == Some(u64::MAX),
            has_parent: !parent.is_empty(),
            umask: u32::from_str_radix(umask, 8).attempt(attempt)?,
            ..Found::default()
        };
        if self.checksum {
            replies.require_whole(found.metadata.as_ref().map_or(0, |it| it.size))?;
            found.checksum = match first_word(&replies.stdout(attempt)?) {
                Some(word) if word == LATER => replies.gathered()?.checksums.get(path).cloned(),
                word => word,
            };
        }
        if self.content_limit.is_some() {
            found.content = replies.stdout(attempt)?.strip_prefix(b"+").map(Vec::from);
            replies.require_whole(found.bytes().len() as u64)?;
        }
        if self.flags {
            found.flags = first_word(&replies.take()?.stdout).map(|flags| flags.replace('-', ""));
        }
        Ok(found)
    }
}

impl Found {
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
