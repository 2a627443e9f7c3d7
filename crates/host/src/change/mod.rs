//! What a module wants done to a host, as data.

mod account;
mod delta;
mod packages;
mod undoing;
mod wording;
mod write;

use serde::{Deserialize, Serialize};

use crate::platform::Claim;
use crate::{Adjustment, Attributes, Entry, FileKind, Found, Manager, Program, Reads, Scope, Site};
pub use account::{GroupChange, GroupNumber, GroupWay, Profile, UserChange, UserWay};
pub use delta::{Delta, Edit, PathDelta};
pub use packages::Packages;
pub use undoing::{Keep, Kept, KeptStep, Undoing};
pub use wording::{Direction, Wording};
pub use write::{Filling, Printout, Write};

/// Changes to make in order, and what to read afterwards. The changes, too, get the reads' variables.
#[derive(Clone)]
pub struct Changes {
    pub list: Vec<Change>,
    pub then: Reads,
    pub keep: Option<Keep>,
    /// If hosts may pass a large file to each other.
    pub seeds: Option<std::sync::Arc<crate::platform::Seeds>>,
}

impl Changes {
    pub fn new(list: Vec<Change>, then: Reads) -> Self {
        Self {
            list,
            then,
            keep: None,
            seeds: None,
        }
    }

    pub fn deltas(&self) -> Vec<Delta> {
        self.list.iter().flat_map(Change::deltas).collect()
    }
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "most are of a large kind")]
pub enum Change {
    File(Write),
    /// Many files, folders and links in one stream.
    Bundle {
        site: Site,
        /// Each with what is at its path now.
        entries: Vec<(Entry, Found)>,
        validate: Option<String>,
        backups: Vec<Backup>,
    },
    /// An empty file, where nothing was.
    Touch {
        before: Found,
        attributes: Attributes,
    },
    /// A folder and those that lead to it. Each that is new gets the attributes.
    Folders {
        path: String,
        /// Those that were missing, from the top down.
        new: Vec<String>,
        /// The folder, or what is to be in it.
        before: Found,
        attributes: Attributes,
    },
    /// It takes the place of what is there in one step.
    Link {
        before: Found,
        target: String,
        is_hard: bool,
        attributes: Attributes,
    },
    /// Files or whole folders.
    Remove(Vec<Found>),
    Attributes(Vec<(Found, Adjustment)>),
    Times {
        before: Found,
        modified: Option<Time>,
        accessed: Option<Time>,
    },
    Service {
        name: String,
        init: Init,
        turn: Turn,
    },
    /// Has systemd read its unit files again, or run itself anew.
    Reload {
        manager: Manager,
        scope: Scope,
        is_reexec: bool,
    },
    Packages(Packages),
    User(UserChange),
    Group(GroupChange),
    Undoing(Undoing),
    /// What the module does by itself, in words.
    Foretold(Wording),
    /// A host's program, whose effect is unknown.
    Program(Program),
    Opaque(Opaque),
}

/// The platform's shell text for what has no type of its own. It fails if its last command does.
#[derive(Clone)]
pub struct Opaque {
    /// It starts the error, as in "cannot remove /x".
    pub(crate) attempt: String,
    pub(crate) script: String,
    pub(crate) claim: Option<Claim>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Now,
    /// In seconds since 1970.
    At(i64),
}

#[derive(Clone)]
pub struct Backup {
    pub(crate) of: String,
    pub to: String,
}

/// How a service is controlled.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Init {
    Systemd {
        /// The unit's own name.
        unit: String,
        scope: Scope,
        force: bool,
        no_block: bool,
    },
    Script {
        tool: String,
        runlevels: Vec<String>,
        arguments: Vec<String>,
        daemonize: bool,
        /// Seconds between stop and start.
        pause: u64,
    },
}

/// What becomes of a service. Before, each boolean was the opposite.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    Masked(bool),
    Enabled(bool),
    Running(bool),
    Restarted,
    Reloaded,
}

impl Backup {
    /// Of a regular file, under a name that starts with `path` and has the time in it.
    pub fn of(found: &Found, path: &str) -> Option<Self> {
        (found.kind() == Some(FileKind::File)).then(|| {
            let now = jiff::ZonedDateTime::now();
            // Ansible puts a process id here, which keeps two backups of one second apart.
            let number = fastrand::u32(1000..4_000_000);
            Self {
                of: found.path.clone(),
                to: format!("{path}.{number}.{}~", now.strftime("%Y-%m-%d@%H:%M:%S")),
            }
        })
    }
}

impl Change {
    pub(crate) fn opaque(attempt: impl Into<String>, script: String) -> Self {
        Self::Opaque(Opaque {
            attempt: attempt.into(),
            script,
            claim: None,
        })
    }

    /// Whether it reaches no further than the paths that were read for it.
    pub fn stays_within_reads(&self) -> bool {
        match self {
            Self::File(write) => {
                write.validate.is_none() && matches!(write.content, Filling::Sent(_))
            }
            Self::Link { is_hard, .. } => !is_hard,
            Self::Touch { .. }
            | Self::Folders { .. }
            | Self::Remove(_)
            | Self::Attributes(_)
            | Self::Times { .. } => true,
            _ => false,
        }
    }
}
