//! Fingerprints of what a module's work depends on, by which a resumed run finds changes.

use std::time::SystemTime;

use itertools::Itertools;
use walkdir::WalkDir;

use super::journal::fingerprint;
use kspray_contract::Context;
use kspray_contract::declare::About;
use kspray_data::Map;
use kspray_template::Scope;

/// The settings that decide which machine does a task, and as whom.
const WAY: [&[&str]; 6] = [
    &["inventory_hostname"],
    &["ansible_connection"],
    &["ansible_ssh_host", "ansible_host"],
    &["ansible_ssh_port", "ansible_port"],
    &["ansible_become"],
    &["ansible_become_user"],
];

fn stamp(file: &std::path::Path) -> Option<(u64, SystemTime)> {
    let about = file.metadata().ok()?;
    Some((about.len(), about.modified().ok()?))
}

/// `shown` is the arguments as text.
pub fn of_arguments(about: &About, arguments: &Map, shown: &str, scope: &Scope) -> u64 {
    let source = || {
        let folder = (about.source_folder).filter(|_| !arguments.contains("remote_src"))?;
        stamp(&scope.find(folder, arguments.get("src")?.as_str()?).ok()?)
    };
    fingerprint(&format!("{shown} {:?}", source()))
}

pub fn of_target(context: &Context) -> u64 {
    let setting = |names| context.settings.get(names).ok().flatten();
    fingerprint(&WAY.into_iter().flat_map(setting).join(" "))
}

pub fn of_setting(about: &About, arguments: &Map, target: u64, context: &Context) -> u64 {
    let names = (about.sends)(arguments);
    let walk = |path| WalkDir::new(path).sort_by_file_name().into_iter().flatten();
    let stamps = names
        .iter()
        .flat_map(|name| context.scope.find("files", name))
        .flat_map(walk)
        .map(|it| (stamp(it.path()), it.into_path()));
    let stamps = stamps.collect_vec();
    fingerprint(&format!("{target} {:?} {stamps:?}", context.environment))
}
