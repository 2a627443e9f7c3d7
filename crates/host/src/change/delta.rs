//! What a change does to each thing that it touches, in a form that can be shown and stored.

use serde::{Deserialize, Serialize};

use super::{
    Backup, Change, Filling, GroupChange, Init, Packages, Time, Turn, UserChange, Wording,
};
use crate::{Attributes, EntryKind, FileKind, Found, Manager, Metadata, Scope};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delta {
    Path(Box<PathDelta>),
    Service {
        name: String,
        init: Init,
        turn: Turn,
    },
    Reload {
        manager: Manager,
        scope: Scope,
    },
    Packages(Box<Packages>),
    User(Box<UserChange>),
    Group(GroupChange),
    Foretold(Wording),
    /// Its effect is unknown. The text may hold secrets, so it is not stored.
    Opaque(#[serde(skip)] String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PathDelta {
    pub path: String,
    /// `None` if nothing is there. A removal may also not know.
    pub before: Option<Metadata>,
    pub edit: Edit,
    /// These three are set if they are given. The others stay, or are the host's choice.
    pub mode: Option<u32>,
    pub owner: Option<String>,
    pub group: Option<String>,
    #[serde(skip)]
    pub content: Option<Filling>,
    #[serde(skip)]
    pub umask: u32,
    /// Its folder is missing, and this change does not make it.
    #[serde(skip)]
    pub lacks_parent: bool,
    /// A file is in the way of its folder.
    #[serde(skip)]
    pub is_blocked: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Write,
    /// A copy of an old file, under a name that differs in every run.
    Backup,
    Folder,
    Link(String),
    HardLink(String),
    Remove,
    Attributes,
    /// With the new time of the last change, if that is known.
    Times(Option<i64>),
}

impl PathDelta {
    fn new(found: &Found, edit: Edit) -> Self {
        Self {
            path: found.path.clone(),
            before: found.metadata.clone(),
            edit,
            mode: None,
            owner: None,
            group: None,
            content: None,
            umask: found.umask,
            lacks_parent: false,
            is_blocked: found.is_blocked,
        }
    }

    fn giving(mut self, attributes: &Attributes) -> Self {
        [self.owner, self.group] = attributes.owners().map(|name| name.map(String::from));
        let is_folder = self.edit == Edit::Folder;
        let old = (self.before.as_ref())
            .filter(|old| self.edit == Edit::Attributes || old.kind() == FileKind::File);
        self.mode = match (&self.edit, old) {
            (Edit::Link(_), _) => None,
            _ if attributes.mode.is_none() => None,
            (_, Some(old)) => Some(attributes.mode_after(old, self.umask)),
            (_, None) => Some(attributes.final_mode(None, is_folder, self.umask)),
        };
        self
    }

    fn holding(self, content: Filling) -> Self {
        Self {
            content: Some(content),
            ..self
        }
    }

    /// Whether something that was there is gone afterwards.
    pub fn destroys(&self) -> bool {
        match self.edit {
            Edit::Remove => true,
            Edit::Attributes | Edit::Times(_) => false,
            _ => self.before.is_some(),
        }
    }
}

#[derive(Default)]
struct Deltas(Vec<Delta>);

impl Deltas {
    fn add(&mut self, delta: PathDelta) {
        self.0.push(Delta::Path(delta.into()));
    }

    fn set(&mut self, delta: PathDelta, attributes: &Attributes) {
        let has_extras = attributes.has_extras();
        let extras = has_extras.then(|| format!("set the flags or label of {}", delta.path));
        self.add(delta.giving(attributes));
        self.0.extend(extras.map(Delta::Opaque));
    }

    /// `like` is at the end of the way.
    fn folders(&mut self, paths: &[String], like: &Found, attributes: &Attributes) {
        for path in paths {
            let mut delta = PathDelta::new(&Found::missing(path, like.umask), Edit::Folder);
            delta.is_blocked = like.is_blocked;
            self.set(delta, attributes);
        }
    }

    fn backup(&mut self, backup: &Backup) {
        let delta = PathDelta::new(&Found::missing(&backup.to, 0), Edit::Backup);
        self.add(delta.holding(Filling::Copied(backup.of.clone())));
    }
}

impl Change {
    /// In the order in which they happen.
    pub fn deltas(&self) -> Vec<Delta> {
        let (mut all, usual) = (Deltas::default(), Attributes::default());
        let inside = |found: &Found, edit| PathDelta {
            lacks_parent: !found.has_parent(),
            ..PathDelta::new(found, edit)
        };
        match self {
            Self::File(write) => {
                let found = &write.before;
                let mut delta = inside(found, Edit::Write).holding(write.content.clone());
                if write.make_parents {
                    all.folders(&found.missing_folders(), found, &usual);
                    delta.lacks_parent = false;
                }
                write.backup.iter().for_each(|backup| all.backup(backup));
                all.set(delta, &write.attributes);
            }
            Self::Bundle {
                site,
                entries,
                backups,
                ..
            } => {
                let dest = site.found(&crate::Entry::directory(""));
                all.folders(&site.missing_folders(), &dest, &usual);
                backups.iter().for_each(|backup| all.backup(backup));
                for (entry, found) in entries {
                    let delta = match &entry.kind {
                        EntryKind::Directory => PathDelta::new(found, Edit::Folder),
                        EntryKind::Link(to) => PathDelta::new(found, Edit::Link(to.clone())),
                        EntryKind::File(source) => PathDelta::new(found, Edit::Write)
                            .holding(Filling::Sent(source.clone())),
                    };
                    let mut attributes = entry.attributes.clone();
                    if let Some(mode) = entry.mode_if_new.filter(|_| !found.exists()) {
                        attributes.mode = Some(crate::Mode::Bits(mode));
                    }
                    all.set(delta, &attributes);
                }
            }
            Self::Touch { before, attributes } => {
                let delta = inside(before, Edit::Write).holding(Filling::Sent("".into()));
                all.set(delta, attributes);
            }
            Self::Folders {
                new,
                before,
                attributes,
                ..
            } => all.folders(new, before, attributes),
            Self::Link {
                before,
                target,
                is_hard,
                attributes,
            } => {
                let edit = if *is_hard { Edit::HardLink } else { Edit::Link };
                all.set(inside(before, edit(target.clone())), attributes);
            }
            Self::Remove(paths) => {
                (paths.iter()).for_each(|found| all.add(PathDelta::new(found, Edit::Remove)));
            }
            Self::Attributes(paths) => {
                for (found, adjustment) in paths {
                    all.set(PathDelta::new(found, Edit::Attributes), &adjustment.wanted);
                }
            }
            Self::Times {
                before, modified, ..
            } => {
                let time = modified.and_then(|time| match time {
                    Time::Now => None,
                    Time::At(seconds) => Some(seconds),
                });
                all.add(PathDelta::new(before, Edit::Times(time)));
            }
            Self::Service { name, init, turn } => all.0.push(Delta::Service {
                name: name.clone(),
                init: init.clone(),
                turn: *turn,
            }),
            &Self::Reload { manager, scope, .. } => all.0.push(Delta::Reload { manager, scope }),
            Self::Packages(packages) => all.0.push(Delta::Packages(packages.clone().into())),
            Self::User(change) => all.0.push(Delta::User(change.clone().into())),
            Self::Group(change) => all.0.push(Delta::Group(change.clone())),
            Self::Program(program) => all.0.push(Delta::Opaque(format!("run {}", program.line()))),
            Self::Opaque(super::Opaque { attempt, .. }) => {
                let what = attempt.strip_prefix("cannot ").unwrap_or(attempt);
                all.0.push(Delta::Opaque(what.into()));
            }
            Self::Foretold(wording) => all.0.push(Delta::Foretold(wording.clone())),
            Self::Undoing(_) => {}
        }
        all.0
    }
}
