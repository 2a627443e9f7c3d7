//! Changes of users and groups. `None` on either side means that there is no such account.

use serde::{Deserialize, Serialize};

use crate::{Account, Ages, GroupEntry, Shadow, Tools};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UserChange {
    pub name: String,
    pub tools: Tools,
    pub before: Option<Profile>,
    /// Only what is to be set.
    pub after: Option<Profile>,
    pub way: UserWay,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub uid: Option<u32>,
    pub primary: Option<GroupEntry>,
    pub comment: Option<String>,
    pub home: Option<String>,
    pub shell: Option<String>,
    /// All groups besides the primary one.
    pub groups: Option<Vec<String>>,
    /// The password's hash, with its lock. It is never stored on the controller.
    #[serde(skip)]
    pub hash: Option<String>,
    pub ages: Ages<Option<i64>>,
}

/// What the commands are told besides the outcome.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UserWay {
    pub non_unique: bool,
    pub system: bool,
    pub force: bool,
    pub makes_home: bool,
    pub moves_home: bool,
    pub removes_home: bool,
    /// A group is named like the user, which useradd would refuse to make again.
    pub has_namesake: bool,
    pub skeleton: Option<String>,
    pub umask: Option<String>,
    pub seuser: Option<String>,
    pub uid_min: Option<u32>,
    pub uid_max: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GroupChange {
    pub name: String,
    pub tools: Tools,
    pub before: Option<GroupEntry>,
    pub after: Option<GroupNumber>,
    #[serde(skip)]
    pub way: GroupWay,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GroupNumber {
    /// Without it, the host chooses.
    pub gid: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct GroupWay {
    pub non_unique: bool,
    pub system: bool,
    pub force: bool,
    pub gid_min: Option<u32>,
    pub gid_max: Option<u32>,
}

impl Profile {
    pub fn of(account: &Account, shadow: &Shadow, groups: Option<Vec<String>>) -> Self {
        Self {
            uid: Some(account.uid),
            primary: Some(GroupEntry::numbered(account.gid)),
            comment: Some(account.comment.clone()),
            home: Some(account.home.clone()),
            shell: Some(account.shell.clone()),
            groups,
            hash: Some(shadow.hash.clone()),
            ages: shadow.ages.map(Some),
        }
    }
}

impl UserChange {
    /// The groups that the user joins, and those that they leave.
    pub fn regrouping(&self) -> [Vec<&str>; 2] {
        let [before, after] =
            [&self.before, &self.after].map(|side| side.as_ref()?.groups.as_deref());
        let Some(after) = after else {
            return Default::default();
        };
        let before = before.unwrap_or_default();
        [(after, before), (before, after)].map(|(these, those)| {
            let only = these.iter().filter(|group| !those.contains(group));
            only.map(String::as_str).collect()
        })
    }
}
