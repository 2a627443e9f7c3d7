//! Instances in the state of Terraform or OpenTofu: a file, or a working folder's backend.

mod declared;
mod instances;
mod state;

use std::path::Path;
use std::process::Command;

use super::machine::{self, Record};
use super::program;
use super::reader::Reader;
use kspray_data::{Error, Result, Source, Value, files, json};

pub const LOCAL_STATE: &str = "terraform.tfstate";

/// The state that this file holds, if that is what it is.
pub fn state_in(source: &Source) -> Result<Option<Value>> {
    let parsed = || {
        json::parse(&source.text)
            .map_err(|error| error.during(format!("in {}", files::shown(&source.path))))
    };
    if source
        .path
        .extension()
        .is_some_and(|ending| ending == "tfstate")
    {
        return if source.text.trim().is_empty() {
            Ok(Some(Value::Null))
        } else {
            parsed().map(Some)
        };
    }
    let is_state = |top: &Value| {
        ["terraform_version", "format_version", "lineage"]
            .iter()
            .any(|key| top.text(key).is_some())
    };
    Ok(parsed().ok().filter(is_state))
}

pub fn read_state(reader: &mut Reader, state: &Value) -> Result<()> {
    add_instances(reader, state, &reader.file.clone())
}

fn add_instances(reader: &mut Reader, state: &Value, path: &Path) -> Result<()> {
    let source = format!("the Terraform state of {}", files::shown(path));
    let resources =
        state::resources(state).map_err(|error| error.during(format!("cannot read {source}")))?;
    let renaming = "give each instance its own name, or on AWS its own `Name` tag";
    let mut machines = instances::machines(&resources, &reader.inventory.options.layout);
    machines.retain(|machine| !declared::renames(&resources, machine));
    if !machines.is_empty() || !declared::has_hosts(&resources) {
        machine::add_all(reader, machines, &source, renaming)?;
    }
    declared::read(reader, &resources)
}

pub fn is_working_folder(entries: &[String]) -> bool {
    let is_code = |name: &str| {
        [".tf", ".tofu", ".tf.json"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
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
    let elsewhere = [".terraform/terraform.tfstate", ".terraform/environment"]
        .iter()
        .any(|name| folder.join(name).exists())
        || ["TF_WORKSPACE", "TF_DATA_DIR"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
    let text = std::fs::read_to_string(folder.join(LOCAL_STATE))
        .ok()
        .filter(|_| !elsewhere)?;
    json::parse(&text)
        .ok()
        .filter(|state| state.get("resources").is_some())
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
    let installed = installed.ok_or_else(|| {
        Error::new(format!(
            "reading the state of {} takes `terraform` or `tofu`, and neither is on PATH",
            files::shown(folder)
        ))
    })?;
    let mut command = Command::new(installed);
    command
        .args(["state", "pull", "-no-color"])
        .current_dir(folder)
        .env("CHECKPOINT_DISABLE", "1");
    let text = program::output(&mut command)
        .map_err(|error| error.during(format!("in {}", files::shown(folder))))?;
    if text.trim().is_empty() {
        Ok(Value::Null)
    } else {
        json::parse(&text)
    }
}
