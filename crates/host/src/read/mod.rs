//! What a module must know of a host, as data.

mod paths;
mod probe;

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::platform::{Batch, Packers, Reading, Replies};
use crate::remote::Output;
use crate::{
    Described, Found, HostPath, Kept, Manager, Node, Package, Packager, Program, Scope, Service,
    Site,
};
use kspray_data::Result;
pub use paths::{
    Content, Exists, Expansion, Look, Matches, Place, Places, Sought, Status, Survey, Tree,
};
pub use probe::Probe;

/// The reads of one round trip, and the variables that they run with.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Reads {
    pub environment: Vec<(String, String)>,
    pub list: Vec<Read>,
}

/// One for each of the reads, in order.
#[derive(Clone, Default)]
pub struct Answers(pub(crate) VecDeque<Answer>);

macro_rules! reads {
    ($($name:ident => $seen:ty,)*) => {
        #[derive(Clone, PartialEq, Eq, Hash)]
        pub enum Read {
            $($name($name),)*
        }

        #[derive(Clone)]
        pub(crate) enum Answer {
            $($name(Box<$seen>),)*
        }

        impl Read {
            pub(crate) fn add_to(&self, batch: &mut Batch) {
                match self {
                    $(Self::$name(read) => read.add_to(batch),)*
                }
            }

            pub(crate) fn parse(&self, replies: &mut Replies) -> Result<Answer> {
                Ok(match self {
                    $(Self::$name(read) => Answer::$name(read.parse(replies)?.into()),)*
                })
            }
        }

        $(impl Probe for $name {
            type Seen = $seen;

            fn ask(&self, reads: &mut Vec<Read>) {
                reads.push(Read::$name(self.clone()));
            }

            fn answer(&self, answers: &mut Answers) -> Result<$seen> {
                match answers.0.pop_front() {
                    Some(Answer::$name(seen)) => Ok(*seen),
                    _ => unreachable!("each read has an answer of its own kind"),
                }
            }
        })*
    };
}

reads! {
    Look => Found,
    Tree => Vec<Node>,
    Status => Option<Described>,
    Survey => Site,
    Content => Option<Vec<u8>>,
    Exists => bool,
    Matches => (String, bool),
    Expansion => String,
    Places => Vec<Option<Place>>,
    FindPackers => Packers,
    Which => Option<String>,
    LocalTime => Option<i64>,
    ServiceState => Service,
    Installed => Arc<[Package]>,
    Rows => Vec<String>,
    FindKept => Option<Kept>,
    Program => Output,
    Shell => Output,
}

/// Where a program is, in `PATH` or an `sbin` folder. No fork.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Which(pub(crate) String);

impl Which {
    pub fn is(program: impl Into<String>) -> Self {
        Self(program.into())
    }
}

/// Whether the host has tar and gzip. No fork.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FindPackers;

/// A time in the host's zone, in seconds since 1970.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LocalTime(pub jiff::civil::DateTime);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ServiceState {
    pub name: String,
    pub manager: Manager,
    pub scope: Scope,
    /// Whether to ask systemd if it starts at boot.
    pub enablement: bool,
    /// Whether to ask an init script if it runs.
    pub activity: bool,
    /// Text in the process list that answers in that script's place.
    pub pattern: Option<String>,
}

/// All that a package manager's database holds.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Installed {
    pub packager: Packager,
    pub root: String,
}

impl Installed {
    pub fn by(packager: Packager) -> Self {
        Self {
            packager,
            root: "/".into(),
        }
    }
}

/// One account by name or number, or all of them, as the name service has them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rows {
    pub database: Database,
    pub key: Option<String>,
    /// Only the host's own files count, and no directory.
    pub is_local: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Database {
    Passwd,
    Shadow,
    Group,
    Gshadow,
}

impl Database {
    pub const ALL: [Self; 4] = [Self::Passwd, Self::Shadow, Self::Group, Self::Gshadow];

    pub fn name(self) -> &'static str {
        ["passwd", "shadow", "group", "gshadow"][self as usize]
    }

    pub fn rows(self, key: Option<&str>, is_local: bool) -> Rows {
        Rows {
            database: self,
            key: key.map(String::from),
            is_local,
        }
    }
}

/// What the run with this folder has kept, if that is still there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FindKept(pub String);

/// The text of a `Query`, whatever its status.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shell(pub(crate) String);

impl Reads {
    pub fn of(probe: &impl Probe, environment: &[(String, String)]) -> Self {
        let mut reads = Self {
            environment: environment.into(),
            list: Vec::new(),
        };
        probe.ask(&mut reads.list);
        reads
    }

    /// Whether their cost has no bound, as with a walk through a tree.
    pub fn are_costly(&self) -> bool {
        (self.list.iter()).any(|read| matches!(read, Read::Tree(_) | Read::Survey(_)))
    }

    /// The paths that the answers depend on, if they depend on nothing else that a file's change could alter.
    pub fn paths(&self) -> Option<Vec<HostPath>> {
        let mut paths = Vec::new();
        for read in &self.list {
            paths.push(match read {
                Read::Look(look) => match look.inside.as_deref() {
                    None => look.path.clone(),
                    Some(name) if name.contains('$') => return None,
                    // If the path is no folder, this one ends there.
                    Some(name) => look.path.join(name),
                },
                Read::Status(Status { path, .. })
                | Read::Content(Content(path))
                | Read::Exists(Exists(path)) => path.clone(),
                Read::Expansion(_) => continue,
                _ => return None,
            });
        }
        Some(paths)
    }
}
