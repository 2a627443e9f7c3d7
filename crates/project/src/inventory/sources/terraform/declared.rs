//! The `ansible_host` and `ansible_group` resources, in which the configuration spells an inventory out.

use super::super::machine::{Machine, Record};
use super::super::reader::Reader;
use super::state::Resource;
use kspray_data::{Result, Value};

fn of_kind<'a>(
    resources: &'a [Resource],
    kind: &'a str,
) -> impl Iterator<Item = (&'a str, &'a Value)> {
    let own = resources.iter().filter(move |it| it.kind == kind);
    own.filter_map(|resource| Some((resource.values.text("name")?, resource.values)))
}

pub fn has_hosts(resources: &[Resource]) -> bool {
    of_kind(resources, "ansible_host").next().is_some()
}

/// Whether a declared host is this machine under another name, so that a play would run on it twice.
pub fn renames(resources: &[Resource], machine: &Machine) -> bool {
    let addresses = [machine.public, machine.private];
    let instance = machine.variables.get("terraform");
    let public_name = instance.and_then(|it| it.text("public_dns"));
    of_kind(resources, "ansible_host").any(|(name, values)| {
        let variables = values.get("variables").unwrap_or(&Value::Null);
        let dialled = variables.text("ansible_host").unwrap_or(name);
        let is_its_address = |address| addresses.contains(&Some(address));
        name != machine.name
            && (public_name == Some(dialled) || dialled.parse().is_ok_and(is_its_address))
    })
}

pub fn read(reader: &mut Reader, resources: &[Resource]) -> Result<()> {
    for (name, values) in of_kind(resources, "ansible_host") {
        reader.inventory.has_machines = true;
        let host = reader.host(name, None);
        reader.set_host_variables(host, &values.entries("variables"));
        for group in values.items("groups").iter().filter_map(Value::as_text) {
            let group = reader.group(group)?;
            reader.join(group, host);
        }
    }
    for (name, values) in of_kind(resources, "ansible_group") {
        let group = reader.group(&name.into())?;
        reader.set_group_variables(group, values.entries("variables"))?;
        for child in values.items("children").iter().filter_map(Value::as_text) {
            reader.group(child)?;
            reader.add_child(group, child)?;
        }
    }
    Ok(())
}
