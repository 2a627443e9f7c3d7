//! What a host is, in one round trip, with one file for each subject.

mod addresses;
mod distribution;
mod hardware;
mod identity;
mod kernel;
mod local;
mod managers;
mod mounts;
mod network;
mod other_system;
mod reading;
mod session;
mod storage;
mod subjects;
mod virtualization;

use std::collections::HashMap;

use itertools::Itertools;

use super::Query;
use crate::HostPath;
use kspray_data::{Map, Result};
pub use mounts::{Details as MountDetails, Entry as MountEntry};
pub use reading::Reading;

/// The facts of `gather_subset`, named without `ansible_`. Another system than Linux has one answer for all subjects.
pub fn gather(subsets: &[String], fact_path: &HostPath, seconds: u64) -> Result<Query<Map>> {
    let subjects = subjects::select(subsets)?;
    let scripts = subjects.iter().map(|it| it.script).unique().join("\n");
    let (path, choice) = (fact_path.word(), include_str!("other_system.sh"));
    let scripts = format!("fact_path={path}\nlinux_subjects() {{ :\n{scripts}\n}}\n{choice}");
    Ok(Reading::take(&scripts, seconds).map(move |reading| {
        other_system::facts(&reading).unwrap_or_else(|| {
            let mut facts = Map::new();
            for subject in &subjects {
                (subject.read)(&reading, &mut facts);
            }
            facts
        })
    }))
}

/// Lines of `name SEPARATOR value`, without spaces or quotes around either.
pub fn pairs(text: &str, separator: char) -> HashMap<&str, &str> {
    let split = text.lines().filter_map(|line| line.split_once(separator));
    split
        .map(|(name, value)| (name.trim(), value.trim().trim_matches(['"', '\''])))
        .collect()
}
