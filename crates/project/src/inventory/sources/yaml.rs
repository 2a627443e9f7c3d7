//! Inventories in YAML or JSON: groups with `hosts`, `vars` and `children`.

use super::reader::{Reader, mapping, name, only_keys};
use crate::inventory::graph::GroupId;
use kspray_data::{Error, Map, Result, Value, warnings};

pub const SECTIONS: [&str; 3] = ["hosts", "vars", "children"];

pub fn read(reader: &mut Reader, top: &Map) -> Result<()> {
    let results = top
        .iter()
        .map(|(key, body)| read_group(reader, key, body).map_err(|error| error.at(top.place())));
    Error::all(results.filter_map(Result::err))
}

fn read_group(reader: &mut Reader, key: &Value, body: &Value) -> Result<()> {
    let name = name(key, "group")?;
    let within = format!("the group `{name}`");
    // Ansible goes on after these two mistakes, and projects keep their YAML anchors in such places.
    let body = match mapping(body, &within) {
        Ok(body) => body,
        Err(error) => {
            warnings::warn(error.at(name.place()).note("it is left out"));
            return Ok(());
        }
    };
    if let Err(unknown) = only_keys(&body, &SECTIONS, &within) {
        unknown
            .into_each()
            .for_each(|error| warnings::warn(error.note("it is left out")));
    }
    let group = reader.group(name)?;
    let mut errors = Vec::new();
    let is_section = |key: &Value| key.as_str().is_some_and(|key| SECTIONS.contains(&key));
    for (section, entries) in body.iter().filter(|(key, _)| is_section(key)) {
        let result = read_section(reader, group, &section.to_string(), entries);
        errors.extend(result.err().map(|error| error.at(section.place())));
    }
    Error::all(errors)
}

fn read_section(reader: &mut Reader, group: GroupId, section: &str, entries: &Value) -> Result<()> {
    let entries = match entries {
        Value::Text(only) if only.contains(char::is_whitespace) => {
            let message =
                format!("`{section}` must be a mapping, but YAML reads it as the text `{only}`");
            let error = Error::parse(message).at(only.place());
            return Err(error.hint("end each name with a colon"));
        }
        Value::Text(only) => kspray_data::map! { only => Value::Null },
        other => mapping(other, &format!("`{section}`")).map_err(|error| {
            error.hint("write each entry as `name:` on a line of its own, without a dash")
        })?,
    };
    if section == "vars" {
        return reader.set_group_variables(group, entries);
    }
    let results = entries.iter().map(|(key, body)| {
        if section == "children" {
            read_group(reader, key, body)?;
            return reader.add_child(group, name(key, "group")?);
        }
        let host = name(key, "host")?;
        let body = if body.is_truthy() { body } else { &Value::Null };
        let variables = mapping(body, &format!("the variables of `{host}`"))
            .map_err(|error| error.at(host.place()))?;
        reader.host_range(host, group, &variables)
    });
    Error::all(results.filter_map(Result::err))
}
