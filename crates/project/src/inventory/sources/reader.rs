//! What every kind of source does to the inventory that it fills.

use std::path::Path;
use std::sync::Arc;

use crate::inventory::graph::GroupId;
use crate::inventory::variables::combine;
use crate::inventory::{HostId, Inventory, names};
use kspray_data::{Error, Map, Result, Text, Value};
use kspray_template::Templar;

const PRIORITY: &str = "ansible_group_priority";

pub struct Reader<'a> {
    pub inventory: &'a mut Inventory,
    pub templar: &'a Templar,
    pub file: Arc<Path>,
}

impl<'a> Reader<'a> {
    pub fn new(inventory: &'a mut Inventory, file: &Path, templar: &'a Templar) -> Self {
        Reader {
            inventory,
            templar,
            file: file.into(),
        }
    }

    /// Notes how many machines a cloud, Terraform or Vagrant gave, and what to say if none.
    pub fn found_machines(&mut self, count: usize, nothing: impl FnOnce() -> Error) {
        self.inventory.has_machines = true;
        if count == 0 {
            self.inventory.empty_sources.push(nothing());
        }
    }

    /// As in Ansible, a port counts only where a host is first named.
    pub fn host(&mut self, name: &str, port: Option<i64>) -> HostId {
        let graph = &mut self.inventory.graph;
        graph.find_host(name).unwrap_or_else(|| {
            let host = graph.add_host(name, Some(self.file.clone()));
            if let Some(port) = port.filter(|port| *port != 0) {
                graph.host_variables(host).insert("ansible_port", port);
            }
            host
        })
    }

    /// Adds the hosts that `web[1:3]:2222` stands for to a group.
    pub fn host_range(&mut self, written: &Text, group: GroupId, variables: &Map) -> Result<()> {
        let (pattern, port) = names::split_port(written);
        if pattern.trim().is_empty() {
            return Err(Error::parse("a host needs a name").at(written.place()));
        }
        for name in names::expand_ranges(pattern).map_err(|error| error.at(written.place()))? {
            let host = self.host(&name, port);
            self.join(group, host);
            self.set_host_variables(host, variables);
        }
        Ok(())
    }

    pub fn set_host_variables(&mut self, host: HostId, variables: &Map) {
        let merge_maps = self.inventory.settings.merge_maps;
        let own = self.inventory.graph.host_variables(host);
        combine(own, variables, merge_maps);
    }

    pub fn group(&mut self, name: &Text) -> Result<GroupId> {
        if name.is_empty() {
            return Err(Error::parse("a group needs a name").at(name.place()));
        }
        let name = self.inventory.settings.group_name(name, name.place());
        Ok(self.inventory.graph.add_group(name))
    }

    pub fn find_group(&self, name: &Text) -> Option<GroupId> {
        self.inventory
            .graph
            .find_group(&self.inventory.settings.group_name(name, name.place()))
    }

    pub fn join(&mut self, group: GroupId, host: HostId) {
        self.inventory.graph.join(group, host);
    }

    pub fn add_child(&mut self, parent: GroupId, child: &Text) -> Result<()> {
        let id = self.group(child)?;
        let linked = self.inventory.graph.link(parent, id);
        linked.map(drop).map_err(|error| error.at(child.place()))
    }

    pub fn set_group_variables(&mut self, group: GroupId, mut variables: Map) -> Result<()> {
        let group = self.inventory.graph.group_mut(group);
        let place = variables.place_of(PRIORITY);
        if let Some(priority) = variables.remove(PRIORITY) {
            let refusal = || Error::parse(format!("`{PRIORITY}` must be a whole number")).at(place);
            group.priority = priority.to_int().ok_or_else(refusal)?;
        }
        let merge_maps = self.inventory.settings.merge_maps;
        combine(&mut group.inline.variables, &variables, merge_maps);
        Ok(())
    }
}

/// A mapping, or an empty one for nothing.
pub fn mapping(value: &Value, what: &str) -> Result<Map> {
    match value {
        Value::Null => Ok(Map::new()),
        Value::Map(map) => Ok(map.clone()),
        other => {
            let message = format!("{what} must be a mapping, not {}", other.describe());
            Err(Error::parse(message).at(other.place()))
        }
    }
}

pub fn name<'v>(value: &'v Value, of: &str) -> Result<&'v Text> {
    value.as_text().ok_or_else(|| {
        let found = value.describe();
        let message = format!("the name of a {of} must be text, but `{value}` is {found}");
        let error = Error::parse(message).at(value.place());
        error.hint("put the name in quotes")
    })
}

/// Refuses every key of `map` that is not one of `known`.
pub fn only_keys(map: &Map, known: &[&str], within: &str) -> Result<()> {
    let keys = map.entries().keys();
    let unknown = keys.filter(|key| key.as_str().is_none_or(|key| !known.contains(&key)));
    Error::all(unknown.map(|key| {
        Error::parse(format!("`{key}` is not supported in {within}"))
            .at(key.place().or(map.place()))
            .hint(format!("the keys here are {}", known.join(", ")))
            .suggest(&key.to_string(), known)
    }))
}

/// A copy of `value` with `change` applied to each text in it, keys apart.
pub fn map_text(value: &Value, change: &impl Fn(&Text) -> Value) -> Value {
    match value {
        Value::Text(text) => change(text),
        Value::List(items) => items.iter().map(|item| map_text(item, change)).collect(),
        Value::Map(map) => Value::Map(
            map.iter()
                .map(|(key, item)| (key, map_text(item, change)))
                .collect(),
        ),
        other => other.clone(),
    }
}
