//! The running machines of a folder with a Vagrantfile, reached as `vagrant ssh` reaches them.

use std::path::Path;
use std::process::Command;

use indexmap::IndexMap;

use super::machine::Record;
use super::program;
use super::reader::Reader;
use kspray_data::{Error, Map, Result, Value, bail, files, json, warnings};

/// Written by kspray's Vagrantfile, for what Vagrant cannot be asked: each machine's groups and
/// its address on the private network.
const LAYOUT: &str = ".vagrant/kspray.json";

pub fn read(reader: &mut Reader, folder: &Path) -> Result<()> {
    let vagrant = |arguments: &[&str]| {
        let mut command = Command::new("vagrant");
        command
            .args(arguments)
            .current_dir(folder)
            .env("VAGRANT_CWD", folder)
            .env("VAGRANT_CHECKPOINT_DISABLE", "1");
        program::output(&mut command)
    };
    let status = vagrant(&["status", "--machine-readable"])?;
    let (running, others): (Vec<_>, Vec<_>) =
        states(&status).partition(|(_, state)| ["running", "active"].contains(state));
    let nothing = || {
        let message = format!("no Vagrant machine is running in {}", files::shown(folder));
        Error::new(message).hint("run `vagrant up` there")
    };
    reader.found_machines(running.len(), nothing);
    if running.is_empty() {
        return Ok(());
    }
    for (name, state) in others {
        let message = format!("the Vagrant machine `{name}` is left out: its state is {state}");
        warnings::warn(Error::new(message));
    }
    let layout = layout(folder)?;
    let mut arguments = vec!["ssh-config"];
    arguments.extend(running.iter().map(|(name, _)| *name));
    for (name, options) in ssh_options(&vagrant(&arguments)?) {
        let host = reader.host(name, None);
        reader.set_host_variables(host, &connection_variables(&options)?);
        reader.set_host_variables(host, &layout.entries(name));
    }
    Ok(())
}

/// Each line is `timestamp,machine,type,data`.
fn states(status: &str) -> impl Iterator<Item = (&str, &str)> {
    status
        .lines()
        .filter_map(|line| match line.split(',').collect::<Vec<_>>()[..] {
            [_, name, "state", state] => Some((name, state)),
            _ => None,
        })
}

fn layout(folder: &Path) -> Result<Value> {
    let path = folder.join(LAYOUT);
    if !path.exists() {
        return Ok(Value::Null);
    }
    let layout = json::parse(&String::from_utf8_lossy(&files::read(&path)?))
        .map_err(|error| error.during(format!("in {}", files::shown(&path))))?;
    if layout.get("version") != Some(&Value::Int(1)) {
        bail!("{} is for another version of kspray", files::shown(&path));
    }
    Ok(layout.entries("machines").into())
}

/// The indented options under each `Host`. Other lines are the chatter of plugins and Vagrantfiles.
fn ssh_options(config: &str) -> IndexMap<&str, Vec<(&str, &str)>> {
    let mut machines: IndexMap<_, Vec<_>> = IndexMap::new();
    for line in config.lines() {
        if let Some(name) = line.strip_prefix("Host ") {
            machines.insert(name.trim(), Vec::new());
        } else if let (true, Some((_, options))) = (line.starts_with("  "), machines.last_mut()) {
            options.extend(line.trim().split_once(' '));
        }
    }
    machines
}

fn connection_variables(options: &[(&str, &str)]) -> Result<Map> {
    const KEY_FILE: &str = "ansible_ssh_private_key_file";
    let mut variables = Map::new();
    let mut others = Vec::new();
    for &(name, value) in options {
        match name {
            "HostName" => drop(variables.insert("ansible_host", value)),
            "User" => drop(variables.insert("ansible_user", value)),
            "Port" => drop(variables.insert("ansible_port", Value::from(value).to_int())),
            "IdentityFile" if !variables.contains(KEY_FILE) => {
                drop(variables.insert(KEY_FILE, value.trim_matches('"')))
            }
            _ => others.extend(["-o".to_owned(), format!("{name}={value}")]),
        }
    }
    let others = shlex::try_join(others.iter().map(String::as_str)).map_err(Error::new)?;
    variables.insert("ansible_ssh_common_args", others);
    Ok(variables)
}
