//! A delta in words.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Delta, Edit, PathDelta, Turn, UserChange};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Add,
    Change,
    Remove,
    Restart,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Wording {
    pub direction: Direction,
    /// Such as `create /etc/app.conf (mode 0600)`.
    pub text: String,
}

fn with_details(text: String, details: impl IntoIterator<Item = String>) -> String {
    match details.into_iter().join(", ") {
        details if details.is_empty() => text,
        details => format!("{text} ({details})"),
    }
}

fn named(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|value| format!("{name} {value}"))
}

impl PathDelta {
    fn wording(&self) -> (Direction, String) {
        let (path, is_new) = (&self.path, self.before.is_none());
        let (direction, verb) = match is_new {
            true => (Direction::Add, "create"),
            false => (Direction::Change, "rewrite"),
        };
        let text = match &self.edit {
            Edit::Write => format!("{verb} {path}"),
            // Without the number and the time in its name.
            Edit::Backup => format!("back up {}", path.rsplitn(3, '.').last().unwrap_or(path)),
            Edit::Folder => format!("create {}/", path.trim_end_matches('/')),
            Edit::Link(target) => format!("link {path} to {target}"),
            Edit::HardLink(target) => format!("hard-link {path} to {target}"),
            Edit::Remove => return (Direction::Remove, format!("remove {path}")),
            Edit::Attributes => format!("adjust {path}"),
            Edit::Times(_) => return (Direction::Change, format!("touch {path}")),
        };
        let details = [
            named("mode", self.mode.map(|mode| format!("{mode:04o}"))),
            named("owner", self.owner.as_ref()),
            named("group", self.group.as_ref()),
        ];
        (direction, with_details(text, details.into_iter().flatten()))
    }
}

impl UserChange {
    fn wording(&self) -> (Direction, String) {
        let (direction, verb, after) = match (&self.before, &self.after) {
            (_, None) => {
                let home = self.way.removes_home.then(|| "with its home".into());
                let text = with_details(format!("remove user {}", self.name), home);
                return (Direction::Remove, text);
            }
            (None, Some(after)) => (Direction::Add, "add", after),
            (_, Some(after)) => (Direction::Change, "change", after),
        };
        let [joined, left] = self.regrouping();
        let listed = |verb, groups: Vec<&str>| {
            (!groups.is_empty()).then(|| format!("{verb} {}", groups.join(" ")))
        };
        let details = [
            named("uid", after.uid),
            named("group", after.primary.as_ref().map(|group| &group.name)),
            named("comment", after.comment.as_ref()),
            named("home", after.home.as_ref()),
            named("shell", after.shell.as_ref()),
            listed("joins", joined),
            listed("leaves", left),
            after.hash.as_ref().map(|_| "password".into()),
            (after.ages != [None; 5]).then(|| "expiry".into()),
        ];
        let text = format!("{verb} user {}", self.name);
        (direction, with_details(text, details.into_iter().flatten()))
    }
}

impl Delta {
    pub fn wording(&self) -> Wording {
        let (direction, text) = match self {
            Self::Path(delta) => delta.wording(),
            Self::Service { name, turn, .. } => {
                let direction = match turn {
                    Turn::Restarted | Turn::Reloaded => Direction::Restart,
                    _ => Direction::Change,
                };
                (direction, format!("{} service {name}", turn.verb()))
            }
            Self::Reload { .. } => (Direction::Restart, "reload systemd".into()),
            Self::Packages(packages) => {
                let parts = [("install", &packages.adds), ("remove", &packages.removes)];
                let parts = parts.into_iter().filter(|(_, names)| !names.is_empty());
                let mut parts = parts.map(|(verb, names)| format!("{verb} {}", names.join(" ")));
                match (packages.adds.is_empty(), packages.removes.is_empty()) {
                    (true, true) => (Direction::Change, "update the packages".into()),
                    (true, false) => (Direction::Remove, parts.join("")),
                    _ => (Direction::Add, parts.join(", and ")),
                }
            }
            Self::User(change) => change.wording(),
            Self::Group(change) => {
                let (direction, verb) = match (&change.before, &change.after) {
                    (_, None) => (Direction::Remove, "remove"),
                    (None, _) => (Direction::Add, "add"),
                    _ => (Direction::Change, "change"),
                };
                let gid = named("gid", change.after.and_then(|after| after.gid));
                let text = format!("{verb} group {}", change.name);
                (direction, with_details(text, gid))
            }
            Self::Foretold(wording) => return wording.clone(),
            Self::Opaque(what) => (Direction::Change, what.clone()),
        };
        Wording { direction, text }
    }
}
