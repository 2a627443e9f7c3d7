//! Executable inventories, which answer `--list` and `--host NAME` in JSON.

use std::io::Read;
use std::path::Path;
use std::process::Command;

use indexmap::IndexSet;

use super::program;
use super::reader::{Reader, mapping, name};
use super::yaml::SECTIONS;
use crate::inventory::HostId;
use kspray_data::error::Attempt;
use kspray_data::{Error, Map, Result, Text, Value, files};

/// The x bit alone is not enough: every file has it on a Windows share.
pub fn is_script(path: &Path) -> bool {
    const STARTS: [&[u8]; 4] = [b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    let mut start = [0; 4];
    path.is_file()
        && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
        && std::fs::File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && STARTS.iter().any(|known| start.starts_with(known))
}

pub fn read(reader: &mut Reader, path: &Path) -> Result<()> {
    let listing = trust(&program::json_output(Command::new(path).arg("--list"))?);
    read_listing(reader, &listing, path)
}

pub fn read_listing(reader: &mut Reader, listing: &Value, path: &Path) -> Result<()> {
    let in_output = |error: Error| error.during(format!("in the output of {}", files::shown(path)));
    let mut hosts = IndexSet::new();
    for (key, body) in &mapping(listing, "the whole").map_err(in_output)? {
        if key.as_str() != Some("_meta") {
            read_group(reader, name(key, "group")?, body, &mut hosts).map_err(in_output)?;
        }
    }
    let known = listing.get("_meta").and_then(|meta| meta.get("hostvars"));
    for host in hosts {
        let name = reader.inventory.name(host).clone();
        let variables = match known {
            Some(known) => known.get(&name).cloned().unwrap_or_default(),
            None => ask_about(path, &name)?,
        };
        let variables =
            mapping(&variables, &format!("the variables of `{name}`")).map_err(in_output)?;
        reader.set_host_variables(host, &variables);
    }
    Ok(())
}

fn ask_about(script: &Path, host: &str) -> Result<Value> {
    let answer = program::output(Command::new(script).args(["--host", host]))?;
    if answer.trim().is_empty() {
        return Ok(Value::Null);
    }
    let attempt = || format!("in the output of `{} --host {host}`", files::shown(script));
    Ok(trust(&kspray_data::json::parse(&answer).attempt(attempt)?))
}

fn read_group(
    reader: &mut Reader,
    group: &Text,
    body: &Value,
    hosts: &mut IndexSet<HostId>,
) -> Result<()> {
    let id = reader.group(group)?;
    let body: Map = match body {
        Value::Map(map) if SECTIONS.iter().any(|key| map.contains(key)) => map.clone(),
        // The oldest form: a host, with its variables, in a group of its own name.
        Value::Map(map) => kspray_data::map! { "hosts" => vec![group], "vars" => map.clone() },
        list => kspray_data::map! { "hosts" => list },
    };
    let names = |key: &str| match body.get(key) {
        None => Ok(&[][..]),
        Some(Value::List(names)) => Ok(&names[..]),
        Some(other) => Err(Error::parse(format!(
            "`{key}` of `{group}` must be a list, not {}",
            other.describe()
        ))),
    };
    for host in names("hosts")? {
        let host = reader.host(name(host, "host")?, None);
        reader.join(id, host);
        hosts.insert(host);
    }
    for child in names("children")? {
        reader.add_child(id, name(child, "group")?)?;
    }
    let variables = body.get("vars").unwrap_or(&Value::Null);
    reader.set_group_variables(id, mapping(variables, &format!("`vars` of `{group}`"))?)
}

/// The script is the user's own, so its text may be a template unless it marks it otherwise.
fn trust(value: &Value) -> Value {
    match value {
        Value::Text(text) => text.clone().trusted().into(),
        Value::List(items) => items.iter().map(trust).collect(),
        Value::Map(map) => match (map.get("__ansible_unsafe"), map.get("__ansible_vault")) {
            (Some(unsafe_text), _) => unsafe_text.clone(),
            (_, Some(Value::Text(vault))) => Value::Encrypted(vault.clone()),
            _ => Value::Map(map.iter().map(|(key, item)| (key, trust(item))).collect()),
        },
        other => other.clone(),
    }
}
