//! Users and groups.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The commands that change accounts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tools {
    Shadow,
    Busybox,
    /// They change the host's own files, even if a directory knows the name.
    Libuser,
}

impl Tools {
    pub fn choose(is_local: bool, has_shadow: bool) -> Self {
        match (is_local, has_shadow) {
            (true, _) => Self::Libuser,
            (false, true) => Self::Shadow,
            (false, false) => Self::Busybox,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Account {
    pub uid: u32,
    pub gid: u32,
    pub comment: String,
    pub home: String,
    pub shell: String,
}

impl Account {
    pub fn read(rows: &[String]) -> Option<Self> {
        let (_, _, uid, gid, comment, home, shell) = rows.first()?.split(':').collect_tuple()?;
        Some(Self {
            uid: uid.parse().ok()?,
            gid: gid.parse().ok()?,
            comment: comment.into(),
            home: home.into(),
            shell: shell.into(),
        })
    }
}

/// In days, and in the order of /etc/shadow: the least and most between changes of the password, the
/// warning, the grace, and the account's end. -1 is no limit.
pub type Ages<T> = [T; 5];

#[derive(Clone, Debug)]
pub struct Shadow {
    pub hash: String,
    pub ages: Ages<i64>,
}

impl Shadow {
    pub fn read(rows: &[String]) -> Self {
        let fields = rows.iter().flat_map(|row| row.split(':')).collect_vec();
        let days = |index: usize| fields.get(index + 3)?.parse::<i64>().ok();
        Self {
            hash: fields.get(1).copied().unwrap_or_default().into(),
            ages: std::array::from_fn(|index| days(index).unwrap_or(-1).max(-1)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupEntry {
    pub name: String,
    pub gid: u32,
    pub members: Vec<String>,
}

impl GroupEntry {
    pub fn read_all(rows: &[String]) -> Vec<Self> {
        let parse = |row: &String| {
            let (name, _, gid, members) = row.split(':').collect_tuple()?;
            let members = members.split(',').filter(|name| !name.is_empty());
            Some(Self {
                name: name.into(),
                gid: gid.parse().ok()?,
                members: members.map(String::from).collect(),
            })
        };
        rows.iter().filter_map(parse).collect()
    }

    pub fn read(rows: &[String]) -> Option<Self> {
        Self::read_all(rows).into_iter().next()
    }

    /// A group of which only the number is known.
    pub fn numbered(gid: u32) -> Self {
        Self {
            name: gid.to_string(),
            gid,
            members: Vec::new(),
        }
    }
}
