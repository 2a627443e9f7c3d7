//! Fingerprints of what a module's work depends on, by which a resumed run finds changes.

use std::path::PathBuf;
use std::time::SystemTime;

use itertools::Itertools;
use walkdir::WalkDir;

use super::journal::fingerprint;
use kspray_data::{Map, Value};
use kspray_modules::Context;
use kspray_template::Scope;

/// Modules whose `src` is a file of the project, and the folder that it is looked for in.
const SOURCES: [(&str, &str); 3] = [
    ("copy", "files"),
    ("template", "templates"),
    ("unarchive", "files"),
];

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
pub fn of_arguments(module: &str, arguments: &Map, shown: &str, scope: &Scope) -> u64 {
    let source = || {
        let (_, folder) = SOURCES
            .iter()
            .find(|(name, _)| *name == module && !arguments.contains("remote_src"))?;
        stamp(&scope.find(folder, arguments.get("src")?.as_str()?).ok()?)
    };
    fingerprint(&format!("{shown} {:?}", source()))
}

pub fn of_target(context: &Context) -> u64 {
    let setting = |names| context.settings.get(names).ok().flatten();
    fingerprint(&WAY.into_iter().flat_map(setting).join(" "))
}

pub fn of_setting(module: &str, arguments: &Map, target: u64, context: &Context) -> u64 {
    let files = sent_files(module, arguments, &context.scope);
    let walk = |path| WalkDir::new(path).sort_by_file_name().into_iter().flatten();
    let stamps = files
        .iter()
        .flat_map(walk)
        .map(|it| (stamp(it.path()), it.into_path()));
    fingerprint(&format!(
        "{target} {:?} {:?}",
        context.environment,
        stamps.collect_vec()
    ))
}

/// The files and folders of the controller that a module sends.
fn sent_files(module: &str, arguments: &Map, scope: &Scope) -> Vec<PathBuf> {
    let text = |name| arguments.get(name).map(Value::to_string);
    let is_remote = arguments.get("remote_src").and_then(Value::to_bool);
    let names = match module {
        "copy" | "unarchive" | "uri" if is_remote != Some(true) => Vec::from_iter(text("src")),
        "assemble" if is_remote == Some(false) => Vec::from_iter(text("src")),
        "synchronize" if text("mode").as_deref() != Some("pull") => Vec::from_iter(text("src")),
        "script" => {
            let line = text("cmd").or(text("_raw_params")).unwrap_or_default();
            Vec::from_iter(shlex::Shlex::new(&line).next())
        }
        "file_bundle" => {
            let entries = arguments
                .get("files")
                .map(Value::one_or_many)
                .unwrap_or_default();
            let files = entries.iter().filter(|it| {
                it.get("state")
                    .is_none_or(|state| state.as_str() == Some("file"))
            });
            files
                .filter_map(|it| Some(it.get("src")?.to_string()))
                .collect()
        }
        _ => Vec::new(),
    };
    (names.iter().flat_map(|name| scope.find("files", name))).collect()
}
