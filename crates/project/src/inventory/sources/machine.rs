//! A cloud's instance, and how it becomes a host. Everything in it is data, never a template.

use std::collections::HashMap;
use std::net::IpAddr;

use super::reader::Reader;
use crate::inventory::HostId;
use crate::inventory::placement::{LOGIN_KEY, Layout};
use kspray_data::{Error, Map, Result, Value, warnings};

#[derive(Default)]
pub struct Machine {
    pub name: String,
    /// What tells it from another of the same name, in messages.
    pub id: String,
    /// Its metadata or tags.
    pub metadata: Map,
    pub private: Option<IpAddr>,
    pub public: Option<IpAddr>,
    /// What to dial, if not the public address or else the private one.
    pub chosen_address: Option<String>,
    /// What the cloud says of it, under the names that Ansible's plugin uses.
    pub variables: Map,
    pub groups: Vec<String>,
}

impl Machine {
    /// An entry of the metadata, in any letter case.
    pub fn tag(&self, key: &str) -> Option<&Value> {
        let is_alike = |name: &Value| name.to_string().trim().eq_ignore_ascii_case(key);
        let alike = || self.metadata.iter().find(|(name, _)| is_alike(name));
        self.metadata.get(key).or_else(|| Some(alike()?.1))
    }

    pub fn is_in_cluster(&self, layout: &Layout) -> bool {
        self.tag(layout.groups_key).is_some()
    }

    /// Sorts out the addresses of its own interfaces, of which one may be public already.
    /// IPv6 counts only where there is nothing else, since a laptop often cannot reach it.
    pub fn take_addresses(&mut self, mut own: Vec<IpAddr>, floating: Option<IpAddr>) {
        if own.iter().any(IpAddr::is_ipv4) {
            own.retain(IpAddr::is_ipv4);
        }
        let private = own.iter().copied().find(is_private);
        self.private = private.or(own.first().copied());
        self.public = floating.or(own.into_iter().find(|address| !is_private(address)));
    }

    fn host_variables(&self, layout: &Layout) -> Result<Map> {
        let mut variables = self.variables.clone();
        variables.insert("metadata", self.metadata.clone());
        let addresses = [
            ("ansible_host", self.public.or(self.private)),
            ("ip", self.private),
            ("public_ip", self.public),
        ];
        for (name, address) in addresses {
            if let Some(address) = address {
                variables.insert(name, address.to_string());
            }
        }
        if let Some(address) = &self.chosen_address {
            variables.insert("ansible_host", address);
        }
        if let Some(groups) = self.tag(layout.groups_key) {
            variables.insert(layout.groups_key, groups);
        }
        if let Some(login) = self.tag(LOGIN_KEY).filter(|login| login.is_truthy()) {
            let login = login.to_string().trim().to_owned();
            // It may end up in a ProxyCommand, or among the arguments of `ssh`.
            let is_safe = |c: char| c.is_alphanumeric() || "._-@".contains(c);
            if login.starts_with('-') || !login.chars().all(is_safe) {
                let name = &self.name;
                let message = format!("`{LOGIN_KEY}` of `{name}` is not a user's name: {login:?}");
                return Err(Error::parse(message));
            }
            variables.insert("ansible_user", login);
        }
        Ok(variables)
    }
}

/// Adds the machines that `source` found. `renaming` says how to tell two of one name apart.
pub fn add_all(
    reader: &mut Reader,
    machines: Vec<Machine>,
    source: &str,
    renaming: &str,
) -> Result<Vec<HostId>> {
    let layout = reader.inventory.options.layout;
    let mut taken = HashMap::new();
    let mut errors = Vec::new();
    let mut hosts = Vec::new();
    for machine in machines {
        let (name, id) = (host_name(&machine), &machine.id);
        if machine.private.or(machine.public).is_none() {
            let message = format!("the instance `{name}` ({id}) in {source} has no address");
            let problem = Error::parse(message);
            // Going on without one of a cluster's hosts would look like an order to do without it.
            match machine.is_in_cluster(&layout) {
                true => {
                    errors.push(problem.hint("wait until it is built, or attach it to a network"))
                }
                false => warnings::warn(problem.note("it is left out")),
            }
        } else if let Some(other) = taken.insert(name.clone(), id.clone()) {
            let message = format!(
                "two instances in {source} have the duplicate name `{name}`: {other} and {id}"
            );
            errors.push(Error::parse(message).hint(renaming));
        } else {
            let host = reader.host(&name, None);
            reader.set_host_variables(host, &machine.host_variables(&layout)?);
            for group in machine.groups.iter().filter(|group| !group.is_empty()) {
                let group = reader.group(&group.as_str().into())?;
                reader.join(group, host);
            }
            hosts.push(host);
        }
    }
    Error::all(errors)?;
    reader.found_machines(hosts.len(), || {
        Error::new(format!("found no instances in {source}"))
    });
    Ok(hosts)
}

/// Playbooks use a host's name in paths, and `localhost` for the controller.
fn host_name(machine: &Machine) -> String {
    let is_unfit = |c: char| c == '/' || c.is_control();
    let name = machine.name.trim().replace(is_unfit, "-");
    match name.trim_start_matches(['-', '.']) {
        "" | "localhost" | "127.0.0.1" | "::1" => machine.id.replace('/', "-"),
        name => name.to_owned(),
    }
}

fn is_private(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(v4) => {
            let is_shared = matches!(v4.octets(), [100, 64..128, ..]);
            v4.is_private() || v4.is_loopback() || v4.is_link_local() || is_shared
        }
        IpAddr::V6(v6) => v6.is_unique_local() || v6.is_unicast_link_local() || v6.is_loopback(),
    }
}

/// Reading the loosely shaped records that clouds return, where anything may be missing.
pub trait Record {
    /// Text that is there and not empty.
    fn text(&self, key: &str) -> Option<&str>;
    fn items(&self, key: &str) -> &[Value];
    fn entries(&self, key: &str) -> Map;

    fn address(&self, key: &str) -> Option<IpAddr> {
        self.text(key)?.trim_matches(['[', ']']).parse().ok()
    }
}

impl Record for Value {
    fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    fn items(&self, key: &str) -> &[Value] {
        self.get(key).map_or(&[], Value::one_or_many)
    }

    fn entries(&self, key: &str) -> Map {
        let entries = self.get(key).and_then(Value::as_map);
        entries.cloned().unwrap_or_default()
    }
}
