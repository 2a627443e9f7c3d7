//! Instances in the state of Terraform or OpenTofu: a file, or a working folder's backend.

mod declared;
mod instances;
mod state;

use std::path::Path;
use std::process::Command;

use super::machine::{self, Record};
use super::program;
use super::reader::Reader;
use kspray_data::error::Attempt;
use kspray_data::{Result, Source, Value, files, json};

pub const LOCAL_STATE: &str = "terraform.tfstate";

/// The state that this file holds, if that is what it is.
pub fn state_in(source: &Source) -> Result<Option<Value>> {
    if source.path.extension().is_some_and(|it| it == "tfstate") {
        let state = parse_state(&source.text);
        return state
            .map(Some)
            .attempt(|| format!("in {}", files::shown(&source.path)));
    }
    let marks = ["terraform_version", "format_version", "lineage"];
    let is_state = |top: &Value| marks.iter().any(|key| top.text(key).is_some());
    Ok(json::parse(&source.text).ok().filter(is_state))
}

/// A state to which nothing has been applied is blank.
fn parse_state(text: &str) -> Result<Value> {
    if text.trim().is_empty() {
        Ok(Value::Null)
    } else {
        json::parse(text)
    }
}

pub fn read_state(reader: &mut Reader, state: &Value) -> Result<()> {
    add_instances(reader, state, &reader.file.clone())
}

fn add_instances(reader: &mut Reader, state: &Value, path: &Path) -> Result<()> {
    let source = format!("the Terraform state of {}", files::shown(path));
    let resources = state::resources(state).attempt(|| format!("cannot read {source}"))?;
    let renaming = "give each instance its own name, or on AWS its own `Name` tag";
    let mut machines = instances::machines(&resources, &reader.inventory.options.layout);
    machines.retain(|machine| !declared::renames(&resources, machine));
    if !machines.is_empty() || !declared::has_hosts(&resources) {
        machine::add_all(reader, machines, &source, renaming)?;
    }
    declared::read(reader, &resources)
}

pub fn is_working_folder(entries: &[String]) -> bool {
    let endings = [".tf", ".tofu", ".tf.json"];
    let is_code = |name: &str| endings.iter().any(|ending| name.ends_with(ending));
    entries
        .iter()
        .any(|name| name == LOCAL_STATE || name == ".terraform" || is_code(name))
}

pub fn read_working_folder(reader: &mut Reader, folder: &Path) -> Result<()> {
    let state = match plain_local_state(folder) {
        Some(state) => state,
        None => pull(folder)?,
    };
    add_instances(reader, &state, folder)
}

/// The state file, where no backend, workspace or encryption makes it take Terraform to find.
fn plain_local_state(folder: &Path) -> Option<Value> {
    let markers = [".terraform/terraform.tfstate", ".terraform/environment"];
    let variables = ["TF_WORKSPACE", "TF_DATA_DIR"];
    if markers.iter().any(|name| folder.join(name).exists())
        || variables.iter().any(|it| std::env::var_os(it).is_some())
    {
        return None;
    }
    let text = std::fs::read_to_string(folder.join(LOCAL_STATE)).ok()?;
    let state = json::parse(&text).ok()?;
    state.get("resources").is_some().then_some(state)
}

/// `state pull` rather than `show`, which would start every provider.
fn pull(folder: &Path) -> Result<Value> {
    let lock = std::fs::read_to_string(folder.join(".terraform.lock.hcl")).unwrap_or_default();
    let programs = if lock.contains("tofu init") {
        ["tofu", "terraform"]
    } else {
        ["terraform", "tofu"]
    };
    let path = std::env::var_os("PATH").unwrap_or_default();
    let installed = programs
        .into_iter()
        .find(|name| std::env::split_paths(&path).any(|folder| folder.join(name).is_file()));
    let shown = files::shown(folder);
    let installed = installed.attempt(|| {
        format!("reading the state of {shown} takes `terraform` or `tofu`, and neither is on PATH")
    })?;
    let mut command = Command::new(installed);
    command
        .args(["state", "pull", "-no-color"])
        .current_dir(folder)
        .env("CHECKPOINT_DISABLE", "1");
    parse_state(&program::output(&mut command).attempt(|| format!("in {shown}"))?)
}
