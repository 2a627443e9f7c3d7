//! The files, folders and links that a plan makes, changes or removes.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use crate::{Edit, FileKind, Filling, Metadata, PathDelta, Source};
use kspray_data::files::normalize;

const MOST_LINKS: usize = 40;
const LARGEST_UNIT: u64 = 1 << 17;

/// The number of an owner that is known only by name.
pub(super) const UNKNOWN_ID: u32 = u32::MAX - 1;

/// A user on a host.
#[derive(Clone, Default)]
pub struct Identity {
    user: (u32, String),
    group: (u32, String),
    pub home: String,
}

impl Identity {
    /// From what `id` prints.
    pub fn parse(printed: &str, home: String) -> Self {
        let part = |mark: &str| {
            let word = printed.split_once(mark)?.1.split([')', ' ']).next()?;
            let (number, name) = word.split_once('(').unwrap_or((word, word));
            Some((number.parse().ok()?, name.to_owned()))
        };
        Self {
            user: part("uid=").unwrap_or_default(),
            group: part("gid=").unwrap_or_default(),
            home,
        }
    }
}

#[derive(Clone)]
pub(super) struct Planned {
    pub metadata: Metadata,
    pub link: Option<String>,
    pub content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    /// What the host has in the file or folder stays.
    Kept,
    /// A new folder or link.
    Empty,
    Known(Source),
    Unknown,
}

/// What is at a path after the planned changes.
pub(super) enum Sight<'a> {
    Unchanged,
    Absent,
    Planned(&'a Planned),
}

#[derive(Default)]
pub(super) struct Paths {
    /// `None` is removed.
    planned: BTreeMap<String, Option<Planned>>,
    /// The host's own folders that reads have reached by another name.
    aliases: HashMap<String, String>,
    /// They get other names in the real run.
    pub backups: Vec<String>,
    homes: Vec<String>,
}

/// A relative path gets a top folder of its own, since where it starts is not known.
pub(super) fn key(path: &str) -> String {
    let start = if path.starts_with('/') { "/" } else { "/\0" };
    let whole = normalize(&Path::new(start).join(path));
    whole.to_string_lossy().trim_end_matches('/').into()
}

pub(super) fn path_of(key: &str) -> &str {
    match key {
        "" => "/",
        _ => key.strip_prefix("/\0/").unwrap_or(key),
    }
}

/// The keys of all that lies in a folder.
fn below(key: &str) -> std::ops::Range<String> {
    format!("{key}/")..format!("{key}0")
}

/// Where a link at `path` leads.
pub(super) fn beside(path: &str, target: &str) -> String {
    let folder = Path::new(path).parent().unwrap_or(Path::new("/"));
    key(&folder.join(target).to_string_lossy())
}

fn numbered(name: &str, own: &(u32, String)) -> (u32, String) {
    match name.parse() {
        _ if name == own.1 || name.parse() == Ok(own.0) => own.clone(),
        _ if name == "root" || name == "0" => (0, "root".into()),
        number => (number.unwrap_or(UNKNOWN_ID), name.into()),
    }
}

impl Paths {
    pub fn is_empty(&self) -> bool {
        self.planned.is_empty()
    }

    pub fn forget_changes(&mut self) {
        self.planned.clear();
        self.backups.clear();
        self.homes.clear();
    }

    /// Whether a planned file stands at this path, or above it.
    pub fn is_blocked(&self, path: &str) -> bool {
        let is_file = |path: &Path| {
            let sight = self.at(&self.resolve(&path.to_string_lossy(), true));
            matches!(sight, Sight::Planned(it) if it.metadata.kind() != FileKind::Directory)
        };
        Path::new(path).ancestors().any(is_file)
    }

    pub fn learn_link(&mut self, path: &str, target: &str) {
        // Behind a planned link, the host has told of another path than the plan means.
        if !self.passes_planned_link(path, false) {
            let own = self.resolve(path, false);
            self.aliases.insert(own.clone(), beside(&own, target));
        }
    }

    pub fn learn(&mut self, folder: &str, real: &str) {
        if key(folder) != key(real) {
            self.aliases.insert(key(folder), key(real));
        }
    }

    /// The key that a path has once known links are followed; the last part's only with `follow`.
    pub fn resolve(&self, path: &str, follow: bool) -> String {
        self.walk(path, follow).0
    }

    /// Whether links lead in a circle from here.
    pub fn is_endless(&self, path: &str) -> bool {
        let end = self.resolve(path, true);
        match self.at(&end) {
            Sight::Planned(planned) => planned.link.is_some(),
            Sight::Unchanged => self.aliases.contains_key(&end),
            Sight::Absent => false,
        }
    }

    pub fn passes_planned_link(&self, path: &str, follow: bool) -> bool {
        self.walk(path, follow).1
    }

    fn walk(&self, path: &str, follow: bool) -> (String, bool) {
        let (mut path, mut has_passed) = (key(path), false);
        for _ in 0..MOST_LINKS {
            let ends = path.match_indices('/').map(|(end, _)| end);
            let next = ends.chain(follow.then_some(path.len())).find_map(|end| {
                let (start, rest) = path.split_at(end);
                Some(match self.at(start) {
                    Sight::Planned(Planned {
                        link: Some(target), ..
                    }) => (beside(start, target) + rest, true),
                    Sight::Unchanged
                    | Sight::Planned(Planned {
                        content: Content::Kept,
                        ..
                    }) => (self.aliases.get(start)?.clone() + rest, false),
                    _ => return None,
                })
            });
            let Some((next, is_planned)) = next else {
                break;
            };
            (path, has_passed) = (next, has_passed || is_planned);
        }
        (path, has_passed)
    }

    pub fn at(&self, key: &str) -> Sight<'_> {
        let hides = |(end, _): (usize, _)| match self.planned.get(&key[..end]) {
            Some(Some(folder)) => !matches!(folder.content, Content::Kept),
            Some(None) => true,
            None => false,
        };
        match self.planned.get(key) {
            Some(Some(planned)) => Sight::Planned(planned),
            Some(None) => Sight::Absent,
            None if key.match_indices('/').any(hides) => Sight::Absent,
            None => Sight::Unchanged,
        }
    }

    /// With their paths from that folder.
    pub fn inside<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, &'a Planned)> {
        let start = folder.len() + 1;
        let all = self.planned.range(below(folder));
        all.filter_map(move |(path, planned)| Some((&path[start..], planned.as_ref()?)))
    }

    /// Whether it lies in the home of a user who is still to come, or names that home as `~user`.
    pub fn is_in_new_home(&self, path: &str) -> bool {
        let is_inside = |home: &String| Path::new(&key(path)).starts_with(home);
        (self.homes.iter()).any(|home| path.starts_with('~') || is_inside(home))
    }

    pub fn has_folder(&self, path: &str) -> bool {
        matches!(self.at(&self.resolve(path, true)), Sight::Planned(it) if it.metadata.kind() == FileKind::Directory)
    }

    pub fn touches(&self, path: &str) -> bool {
        !matches!(self.at(&self.resolve(path, true)), Sight::Unchanged)
    }

    /// Whether a planned file is this systemd unit's, and if so whether it can be enabled.
    pub fn unit_file(&self, name: &str) -> Option<bool> {
        let name = match name.split_once('@') {
            Some((template, _)) => format!("/{template}@"),
            None => format!("/{name}"),
        };
        self.planned.iter().find_map(|(path, planned)| {
            let is_named = (path.strip_suffix(".service").unwrap_or(path)).ends_with(&name)
                || path.ends_with(&name);
            let planned = planned
                .as_ref()
                .filter(|_| is_named && path.contains("/systemd/"))?;
            let text = match &planned.content {
                Content::Known(source) => source.start(LARGEST_UNIT).ok()?,
                _ => return Some(true),
            };
            Some(memchr::memmem::find(&text, b"[Install]").is_some())
        })
    }

    pub fn add(&mut self, delta: &PathDelta, identity: &Identity) {
        let key = self.resolve(&delta.path, false);
        let fresh = |kind: u32, mode: u32| Metadata {
            raw_mode: kind << 12 | mode,
            links: 1,
            uid: identity.user.0,
            owner: identity.user.1.clone(),
            gid: identity.group.0,
            group: identity.group.1.clone(),
            ..Metadata::default()
        };
        let file = || {
            let is_file = |it: &Metadata| it.kind() == FileKind::File;
            let old = delta.before.clone().filter(is_file);
            let kept = old.map(|old| Metadata { links: 1, ..old });
            kept.unwrap_or_else(|| fresh(0o10, 0o666 & !delta.umask))
        };
        let (mut metadata, link, content) = match (&delta.edit, &delta.content) {
            (Edit::Backup, _) => return self.backups.push(key),
            (Edit::Remove, _) => {
                let inside = self.planned.extract_if(below(&key), |_, _| true);
                inside.for_each(drop);
                self.planned.insert(key, None);
                return;
            }
            (Edit::Write, Some(Filling::Sent(new))) => (file(), None, Content::Known(new.clone())),
            (Edit::Write, Some(Filling::Copied(from))) => (file(), None, self.content_of(from)),
            (Edit::Write, _) => (file(), None, Content::Unknown),
            (Edit::HardLink(from), _) => {
                (Metadata { links: 2, ..file() }, None, self.content_of(from))
            }
            (Edit::Folder, _) => (fresh(0o04, 0o777 & !delta.umask), None, Content::Empty),
            (Edit::Link(target), _) => (fresh(0o12, 0o777), Some(target.clone()), Content::Empty),
            (Edit::Attributes | Edit::Times(_), _) => match (self.at(&key), &delta.before) {
                (Sight::Planned(it), _) => {
                    (it.metadata.clone(), it.link.clone(), it.content.clone())
                }
                (_, Some(before)) => (before.clone(), None, Content::Kept),
                (_, None) => return,
            },
        };
        if let Content::Known(source) = &content {
            metadata.size = source.size().unwrap_or_default();
        }
        if let Edit::Times(Some(time)) = delta.edit {
            metadata.mtime = time;
        }
        if let Some(mode) = delta.mode {
            metadata.raw_mode = metadata.raw_mode & !0o7777 | mode;
        }
        if let Some(owner) = &delta.owner {
            (metadata.uid, metadata.owner) = numbered(owner, &identity.user);
        }
        if let Some(group) = &delta.group {
            (metadata.gid, metadata.group) = numbered(group, &identity.group);
        }
        let planned = Planned {
            metadata,
            link,
            content,
        };
        self.planned.insert(key, Some(planned));
    }

    /// The host chooses its mode, and fills it.
    pub fn add_home(&mut self, path: &str, user: &str) {
        let metadata = Metadata {
            raw_mode: 0o040755,
            links: 1,
            uid: UNKNOWN_ID,
            gid: UNKNOWN_ID,
            owner: user.into(),
            group: user.into(),
            ..Metadata::default()
        };
        self.homes.push(key(path));
        self.planned.entry(key(path)).or_insert(Some(Planned {
            metadata,
            link: None,
            content: Content::Kept,
        }));
    }

    fn content_of(&self, path: &str) -> Content {
        match self.at(&self.resolve(path, true)) {
            Sight::Planned(Planned {
                content: known @ Content::Known(_),
                ..
            }) => known.clone(),
            _ => Content::Unknown,
        }
    }
}
