//! Modules that describe a host, with one file for each subject of `setup`.

mod addresses;
mod distribution;
mod hardware;
mod kernel;
mod local;
mod managers;
mod mount_facts;
mod mounts;
mod network;
mod other_system;
mod platform;
mod session;
mod setup;
mod storage;
mod subjects;
mod virtualization;

use std::collections::HashMap;

use kspray_data::Result;
use kspray_data::error::Attempt;
use kspray_host::platform::facts::Reading;

pub(super) use mounts::Entry as MountEntry;

pub(super) fn patterns<'a>(
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<glob::Pattern>> {
    texts
        .into_iter()
        .map(|text| {
            glob::Pattern::new(text).attempt(|| format!("cannot read the pattern `{text}`"))
        })
        .collect()
}

/// Lines of `name SEPARATOR value`, without spaces or quotes around either.
pub(super) fn pairs(text: &str, separator: char) -> HashMap<&str, &str> {
    let split = text.lines().filter_map(|line| line.split_once(separator));
    split
        .map(|(name, value)| (name.trim(), value.trim().trim_matches(['"', '\''])))
        .collect()
}
