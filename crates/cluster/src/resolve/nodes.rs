//! Each host's name, address and traits.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::IpAddr;

use indexmap::IndexMap;
use ipnet::IpNet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Cloud, Cluster, Family, Problems, Settings, Tuning};
use crate::architecture::Architecture;
use crate::hosts::{Host, Roles};
use crate::spec::{Publish, Spec};
use crate::survey::{Survey, System};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    /// As Kubernetes and etcd know it.
    pub name: String,
    #[serde(flatten)]
    pub roles: Roles,
    /// Of the cluster's first address family.
    pub address: IpAddr,
    #[serde(default)]
    pub second_address: Option<IpAddr>,
    /// Only if it is to be published.
    pub public_address: Option<IpAddr>,
    pub mtu: u32,
    pub architecture: Architecture,
    pub user_namespace: bool,
    pub resolv_conf: Option<String>,
    #[serde(default, rename = "providerID")]
    pub provider_id: Option<String>,
    #[serde(flatten)]
    pub system: System,
    #[serde(flatten)]
    pub tuning: Tuning,
}

impl Node {
    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> + use<> {
        [self.address].into_iter().chain(self.second_address)
    }
}

pub(super) fn installation_disk(
    spec: &Spec,
    applied: Option<&Settings>,
    hosts: &[Host],
    problems: &mut Problems,
) -> Option<String> {
    if spec.bootstrap_in_place.is_some() && hosts.len() > 1 {
        let message = format!(
            "`bootstrapInPlace` is for exactly one host, and the cluster has {}",
            hosts.len()
        );
        problems.add("bootstrapInPlace", message, "remove it, or the other hosts");
    }
    let given = spec
        .bootstrap_in_place
        .as_ref()
        .and_then(|in_place| in_place.installation_disk.clone());
    given
        .iter()
        .for_each(|disk| problems.check_path("bootstrapInPlace.installationDisk", disk));
    given.or(applied.and_then(|applied| applied.installation_disk.clone()))
}

pub(super) fn resolve(
    settings: &Settings,
    hosts: &[Host],
    surveys: &HashMap<String, Survey>,
    applied: Option<&Cluster>,
    problems: &mut Problems,
) -> IndexMap<String, Node> {
    let mut nodes = IndexMap::new();
    let unique = unique_addresses(surveys, applied);
    let mut taken = HashMap::new();
    for host in hosts {
        let known = applied.and_then(|applied| applied.nodes.get(&host.name));
        let node = match (surveys.get(&host.name), known) {
            (Some(survey), _) => surveyed(settings, host, survey, known, &unique, problems),
            (None, Some(known)) => Some(known.clone()),
            // The others can do without a new worker, but not without these.
            (None, None) if host.roles.uses_etcd() => {
                let name = &host.name;
                let message = format!("`{name}` is new to the cluster, and this run leaves it out");
                let hint = "the first run of an etcd or control-plane host must include it";
                problems.add_for(host, message, hint);
                None
            }
            (None, None) => None,
        };
        let Some(node) = node else { continue };
        if let Some(other) = taken.insert(node.address, &host.name) {
            let message = format!(
                "`{other}` and `{}` both have the address {}",
                host.name, node.address
            );
            problems.add_for(host, message, "choose each host's address with its variable `ip`, or with `networking.machineNetwork`");
        }
        for address in node.addresses() {
            settings.networking.check_clear_of(host, address, problems);
        }
        nodes.insert(host.name.clone(), node);
    }
    nodes
}

/// The addresses that belong to one host alone, sorted. A local bridge's or NAT's are alike on all.
fn unique_addresses(surveys: &HashMap<String, Survey>, applied: Option<&Cluster>) -> Vec<IpAddr> {
    let seen = surveys
        .values()
        .flat_map(|survey| &survey.addresses)
        .map(IpNet::addr)
        .counts();
    let known = applied
        .iter()
        .flat_map(|applied| applied.nodes.values())
        .map(|node| node.address);
    seen.into_iter()
        .filter(|(_, count)| *count == 1)
        .map(|(address, _)| address)
        .chain(known)
        .sorted()
        .dedup()
        .collect()
}

fn given_address(host: &Host, family: Family) -> Option<IpAddr> {
    host.given_addresses().find(|it| Family::of(*it) == family)
}

/// Unless told, a host keeps its address, or takes the one on the network that it shares with the most hosts.
fn choose_address(
    host: &Host,
    survey: &Survey,
    known: Option<&Node>,
    (settings, family): (&Settings, Family),
    unique: &[IpAddr],
) -> Option<IpAddr> {
    let is_allowed = |address: IpAddr| {
        Family::of(address) == family
            && given_address(host, family).is_none_or(|given| given == address)
            && settings.networking.allows(address)
    };
    let rank = |own: &&IpNet| {
        let neighbours = unique.partition_point(|other| *other <= own.broadcast())
            - unique.partition_point(|other| *other < own.network());
        let is = |other: Option<IpAddr>| other == Some(own.addr());
        Reverse((
            known.is_some_and(|known| known.addresses().contains(&own.addr())),
            neighbours,
            is(host.ssh_address),
            is(survey.default_address),
        ))
    };
    survey
        .addresses
        .iter()
        .filter(|own| is_allowed(own.addr()))
        .min_by_key(rank)
        .map(IpNet::addr)
}

fn surveyed(
    settings: &Settings,
    host: &Host,
    survey: &Survey,
    known: Option<&Node>,
    unique: &[IpAddr],
    problems: &mut Problems,
) -> Option<Node> {
    let mut addresses = Vec::new();
    for family in settings.networking.families() {
        let Some(address) = choose_address(host, survey, known, (settings, family), unique) else {
            let given = given_address(host, family);
            let wanted = given.map(|ip| format!(" {ip}")).unwrap_or_default();
            let machines = settings.networking.machine_ranges(family).join(", ");
            let inside = if machines.is_empty() {
                machines
            } else {
                format!(" in {machines}")
            };
            let hint = format!(
                "it has [{}]; its variables `ip` and `ip6`, and `networking.machineNetwork`, choose among them",
                survey.addresses.iter().join(", ")
            );
            let message = format!("`{}` has no {family} address{wanted}{inside}", host.name);
            problems.add_for(host, message, hint);
            return None;
        };
        addresses.push(address);
    }
    let address = *addresses.first()?;
    if settings.runtime.is_docker()
        && host.roles.runs_kubelet()
        && !matches!(
            survey.architecture,
            Architecture::Amd64 | Architecture::Arm64
        )
    {
        let message = format!(
            "cri-dockerd is not released for {}, the architecture of `{}`",
            survey.architecture, host.name
        );
        problems.add("containerRuntime", message, "use containerd");
    }
    // CoreDNS must never be its own upstream.
    let mut system = survey.system.clone();
    system
        .nameservers
        .retain(|server| !settings.networking.dns_addresses.contains(server));
    let is_copied = settings.networking.services.host_resolver.enabled
        || system.nameservers != survey.system.nameservers;
    let is_on_aws = settings.platform.as_ref().map(|it| it.name) == Some(Cloud::Aws);
    let public_address = host.public_ip.or(host.ssh_address);
    Some(Node {
        name: host.name.to_lowercase(),
        roles: host.roles,
        address,
        second_address: addresses.get(1).copied(),
        public_address: public_address.filter(|public| {
            !addresses.contains(public) && settings.identity.publish == Publish::External
        }),
        mtu: survey.mtus.get(&address).copied().unwrap_or(1500),
        architecture: survey.architecture,
        user_namespace: survey.user_namespace,
        resolv_conf: match &survey.resolv_conf {
            _ if system.nameservers.is_empty() => None,
            Some(_) if is_copied => Some("/etc/kubernetes/resolv.conf".into()),
            own => own.clone(),
        },
        provider_id: survey
            .asset_tag
            .as_ref()
            .filter(|tag| is_on_aws && tag.starts_with("i-"))
            .map(|instance| format!("aws:///{instance}")),
        system,
        tuning: Tuning::of(host, &settings.node_groups),
    })
}
