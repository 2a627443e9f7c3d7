//! The cluster's hosts as the inventory gives them.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::spec::Document;
use kspray_data::{Error, Map, Place, Result, Value};
use kspray_project::inventory::{HostId, Inventory};
use kspray_template::{Scope, Templar, Variables};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Roles {
    pub etcd: bool,
    pub control_plane: bool,
    pub worker: bool,
}

impl Roles {
    pub const ALL: Self = Self {
        etcd: true,
        control_plane: true,
        worker: true,
    };

    pub fn runs_kubelet(self) -> bool {
        self.control_plane || self.worker
    }

    pub fn uses_etcd(self) -> bool {
        self.etcd || self.control_plane
    }
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    /// As the inventory spells it.
    pub name: String,
    pub roles: Roles,
    /// Those of the spec's `nodeGroups` that it is in.
    pub groups: Vec<String>,
    pub ip: Option<IpAddr>,
    pub ip6: Option<IpAddr>,
    pub public_ip: Option<IpAddr>,
    /// Where SSH connects, if that is an address that other machines could use.
    pub ssh_address: Option<IpAddr>,
    pub place: Option<Place>,
}

impl Host {
    /// Its `ip` and `ip6`.
    pub fn given_addresses(&self) -> impl Iterator<Item = IpAddr> + use<> {
        self.ip.into_iter().chain(self.ip6)
    }
}

/// Returns the hosts as far as they can be read, and every problem.
pub fn read(
    inventory: &Inventory,
    templar: &Templar,
    extra_vars: &Map,
    document: &Document,
) -> (Vec<Host>, Vec<Error>) {
    let groups = inventory.groups();
    let members = |group: &str| -> Vec<&str> {
        let members = groups.get(group).into_iter().flat_map(Value::one_or_many);
        members.filter_map(Value::as_str).collect()
    };
    let mut problems = Vec::new();
    let [etcd, control_plane, workers] = [
        ("etcd", "`etcd`"),
        ("kube_control_plane", "`kube_control_plane` (or `kube-master`)"),
        ("kube_node", "`kube_node` (or `kube-node`)"),
    ]
    .map(|(group, shown)| {
        let members: HashSet<_> = members(group).into_iter().collect();
        if members.is_empty() && (group != "etcd" || document.spec.etcd.external.is_none()) {
            problems.push(
                Error::parse(format!("the inventory has no host in the group {shown}"))
                    .hint("a cluster needs a host in each of etcd, kube_control_plane and kube_node; one host may be in all three"),
            );
        }
        members
    });
    let mut node_groups = Vec::new();
    for group in document.spec.node_groups.keys() {
        if groups.get(group).is_none() {
            let error = Error::parse(format!("the inventory has no group `{group}`"))
                .at(document.place(&format!("nodeGroups.{group}")));
            problems.push(
                error
                    .hint("add the group, or remove its settings")
                    .suggest(group, groups.as_map().into_iter().flat_map(Map::names)),
            );
        }
        node_groups.push((group, HashSet::<_>::from_iter(members(group))));
    }
    for name in members("k8s_cluster") {
        if !control_plane.contains(name) && !workers.contains(name) {
            problems.push(Error::parse(format!(
                "`{name}` is in the group `k8s_cluster`, but in neither `kube_control_plane` nor `kube_node`"
            )).hint("put it in one of the two"));
        }
    }

    let shared = Arc::new(inventory.clone());
    let (mut hosts, mut taken) = (Vec::new(), HashMap::new());
    for id in inventory.hosts() {
        let name: &str = inventory.name(id);
        let roles = Roles {
            etcd: etcd.contains(name),
            control_plane: control_plane.contains(name),
            worker: workers.contains(name),
        };
        if roles == Roles::default() {
            continue;
        }
        let scope = scope(&shared, id, templar, extra_vars);
        let place = ["ip", "ansible_host", "inventory_hostname"]
            .iter()
            .find_map(|name| inventory.variable(id, name)?.place());
        if !is_dns_name(&name.to_lowercase()) || name.len() > 63 {
            problems.push(
                Error::parse(format!("`{name}` cannot be the name of a Kubernetes node"))
                    .at(place)
                    .hint("name the host with at most 63 letters, digits, `-` and `.`, and give its address in `ansible_host`"),
            );
        }
        if let Some(other) = taken.insert(name.to_lowercase(), name) {
            let message = format!("`{other}` and `{name}` would be the same Kubernetes node");
            problems.push(Error::parse(message).at(place).hint("rename one"));
        }
        let [ip, ip6, public_ip] = ["ip", "ip6", "public_ip"].map(|variable| {
            address(&scope, variable).unwrap_or_else(|problem| {
                problems.push(problem.during(format!("host `{name}`")));
                None
            })
        });
        let ansible_host = address(&scope, "ansible_host").ok().flatten();
        let ssh_address = ansible_host
            .or(name.parse().ok())
            .filter(|it| !it.is_loopback());
        hosts.push(Host {
            name: name.to_owned(),
            roles,
            groups: node_groups
                .iter()
                .filter(|(_, members)| members.contains(name))
                .map(|(group, _)| group.to_string())
                .collect(),
            ip,
            ip6,
            public_ip,
            ssh_address,
            place,
        });
    }
    (hosts, problems)
}

/// A host's variables, before any play.
pub fn scope(
    inventory: &Arc<Inventory>,
    host: HostId,
    templar: &Templar,
    extra_vars: &Map,
) -> Scope {
    templar
        .scope(Arc::new(HostVariables(inventory.clone(), host)))
        .with(extra_vars.clone())
}

fn address(scope: &Scope, variable: &str) -> Result<Option<IpAddr>> {
    let Some(value) = scope.variable(variable)?.filter(Value::is_truthy) else {
        return Ok(None);
    };
    let parsed = value.to_string().trim().parse();
    parsed.map(Some).map_err(|_| {
        Error::parse(format!("`{variable}` must be an IP address, not `{value}`"))
            .at(value.place())
            .hint("write it like `10.0.0.11`")
    })
}

struct HostVariables(Arc<Inventory>, HostId);

impl Variables for HostVariables {
    fn get(&self, name: &str) -> Option<Value> {
        if name == "groups" {
            Some(self.0.groups())
        } else {
            self.0.variable(self.1, name)
        }
    }

    fn names(&self) -> Vec<String> {
        let layers = self.0.layers(self.1);
        let names = layers.iter().flat_map(|layer| layer.variables.names());
        names.map(String::from).collect()
    }
}

pub fn is_dns_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= 253 && name.split('.').all(is_label)
}
