//! The host's users and groups, as its name service gives them.

use itertools::Itertools;

use crate::prelude::*;
use kspray_host::text;

/// The commands that change accounts.
#[derive(Clone, Copy, PartialEq)]
pub enum Tools {
    Shadow,
    Busybox,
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

fn file_search(database: &str, key: Option<&str>) -> String {
    let Some(key) = key.map(quote) else {
        return format!("cat /etc/{database}");
    };
    format!(
        "if [ -r /etc/{database} ]; then while IFS= read -r line; do case $line in {key}:* | *:x:{key}:*) printf '%s\\n' \"$line\"; break;; esac; done </etc/{database}; fi"
    )
}

/// Asks for one entry by name or number, or for all of them. busybox has no getent.
pub fn entries(database: &str, key: Option<&str>) -> Shell {
    let search = file_search(database, key);
    Shell::new(match key.map(quote) {
        None => format!("getent {database} 2>/dev/null || {search}"),
        Some(key) => format!(
            "if command -v getent >/dev/null; then getent {database} -- {key}; else {search}; fi"
        ),
    })
}

/// The same, but with `is_local` only the host's own files count, and no directory.
pub fn own_entries(is_local: bool, database: &str, key: Option<&str>) -> Shell {
    match is_local {
        true => Shell::new(file_search(database, key)),
        false => entries(database, key),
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
    pub fn read(output: &Output) -> Option<Self> {
        let line = text(&output.stdout);
        let (_, _, uid, gid, comment, home, shell) = line.split(':').collect_tuple()?;
        Some(Self {
            uid: uid.parse().ok()?,
            gid: gid.parse().ok()?,
            comment: comment.into(),
            home: home.into(),
            shell: shell.into(),
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Shadow {
    pub hash: String,
    pub min_days: Option<i64>,
    pub max_days: Option<i64>,
    pub warn_days: Option<i64>,
    pub inactive_days: Option<i64>,
    pub expiry_day: Option<i64>,
}

impl Shadow {
    pub fn read(output: &Output) -> Self {
        let line = text(&output.stdout);
        let fields = line.split(':').collect_vec();
        let days = |index: usize| fields.get(index)?.parse().ok().filter(|days| *days >= 0);
        Self {
            hash: fields.get(1).copied().unwrap_or_default().into(),
            min_days: days(3),
            max_days: days(4),
            warn_days: days(5),
            inactive_days: days(6),
            expiry_day: days(7),
        }
    }
}

#[derive(Clone, Debug)]
pub struct GroupEntry {
    pub name: String,
    pub gid: u32,
    pub members: Vec<String>,
}

impl GroupEntry {
    pub fn read_all(output: &Output) -> Vec<Self> {
        let parse = |line: &str| {
            let (name, _, gid, members) = line.split(':').collect_tuple()?;
            Some(Self {
                name: name.into(),
                gid: gid.parse().ok()?,
                members: members.split(',').map(String::from).collect(),
            })
        };
        text(&output.stdout).lines().filter_map(parse).collect()
    }

    pub fn read(output: &Output) -> Option<Self> {
        Self::read_all(output).into_iter().next()
    }
}
