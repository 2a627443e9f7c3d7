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
mod reading;
mod session;
mod setup;
mod storage;
mod subjects;
mod virtualization;

use kspray_data::Result;
use kspray_data::error::Attempt;

pub(super) use mounts::Entry as MountEntry;
pub(super) use reading::pairs;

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
