//! The machine, pod and service networks, and the addresses that follow from them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpAdd, IpNet, Ipv4Net, Ipv6Net};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Problems;
use super::identity::dns_name;
use crate::hosts::Host;
use crate::spec::{self, NetworkType};

// Clear of the networks that clouds, Docker and Vagrant use by default.
const PODS: [IpNet; 2] = [
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(10, 244, 0, 0), 16)),
    IpNet::V6(Ipv6Net::new_assert(
        Ipv6Addr::new(0xfd00, 0x10, 0x244, 0, 0, 0, 0, 0),
        56,
    )),
];
const SERVICES: [IpNet; 2] = [
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(10, 96, 0, 0), 16)),
    IpNet::V6(Ipv6Net::new_assert(
        Ipv6Addr::new(0xfd00, 0x10, 0x96, 0, 0, 0, 0, 0),
        112,
    )),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Networking {
    pub network_type: NetworkType,
    pub machine_network: Vec<IpNet>,
    /// This list and the three after it have one entry for each address family.
    pub cluster_network: Vec<PodNetwork>,
    pub service_network: Vec<IpNet>,
    pub api_addresses: Vec<IpAddr>,
    pub dns_addresses: Vec<IpAddr>,
    pub dns_domain: String,
    #[serde(flatten)]
    pub services: super::services::Services,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodNetwork {
    pub cidr: IpNet,
    pub host_prefix: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Family {
    #[serde(rename = "IPv4")]
    V4,
    #[serde(rename = "IPv6")]
    V6,
}

impl Family {
    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() {
            Self::V4
        } else {
            Self::V6
        }
    }
}

impl std::fmt::Display for Family {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["IPv4", "IPv6"][*self as usize])
    }
}

fn families(ranges: &[IpNet]) -> Vec<Family> {
    ranges
        .iter()
        .map(|range| Family::of(range.addr()))
        .collect()
}

impl Networking {
    /// The primary one first.
    pub fn families(&self) -> Vec<Family> {
        families(&self.service_network)
    }

    /// The ranges that belong to the cluster alone, each with its field and what to call it.
    pub fn own_ranges(&self) -> impl Iterator<Item = (String, &'static str, IpNet)> + Clone {
        let pods = (self.cluster_network.iter().enumerate()).map(|(index, pods)| {
            let field = format!("networking.clusterNetwork.{index}.cidr");
            (field, "pod", pods.cidr)
        });
        let services = (self.service_network.iter().enumerate()).map(|(index, range)| {
            let field = format!("networking.serviceNetwork.{index}");
            (field, "service", *range)
        });
        pods.chain(services)
    }

    pub(super) fn check_clear_of(&self, host: &Host, address: IpAddr, problems: &mut Problems) {
        for (field, name, range) in self
            .own_ranges()
            .filter(|(.., range)| range.contains(&address))
        {
            let message = format!(
                "the {name} network {range} contains {address}, the address of `{}`",
                host.name
            );
            let error = kspray_data::Error::parse(message)
                .at(problems.document.place(&field))
                .at(host.place);
            problems.found.push(error.hint(format!(
                "give the cluster spec a {name} network that no host uses"
            )));
        }
    }
}

pub(super) fn resolve(
    spec: &spec::Networking,
    applied: Option<&Networking>,
    hosts: &[Host],
    problems: &mut Problems,
) -> Networking {
    let machines = spec.machine_network.iter().map(|entry| &entry.cidr);
    let machine_network = ranges(machines, "machineNetwork", problems);
    let pods = spec.cluster_network.iter().map(|entry| &entry.cidr);
    let pods = ranges(pods, "clusterNetwork", problems);
    let services = ranges(&spec.service_network, "serviceNetwork", problems);
    let is_whole =
        pods.len() == spec.cluster_network.len() && services.len() == spec.service_network.len();

    let only_ipv6 =
        !machine_network.is_empty() && !families(&machine_network).contains(&Family::V4);
    let candidates = [
        families(&pods),
        families(&services),
        applied.map(Networking::families).unwrap_or_default(),
    ];
    let wanted = (candidates.into_iter().find(|families| !families.is_empty()))
        .unwrap_or(vec![if only_ipv6 { Family::V6 } else { Family::V4 }]);
    let or_else = |given: Vec<IpNet>, applied: Vec<IpNet>, defaults: [IpNet; 2]| {
        let of = |family: &Family| {
            *applied
                .iter()
                .find(|range| Family::of(range.addr()) == *family)
                .unwrap_or(&defaults[*family as usize])
        };
        if given.is_empty() {
            wanted.iter().unique().map(of).collect()
        } else {
            given
        }
    };
    let applied_pods = applied.map_or(&[][..], |applied| &applied.cluster_network);
    let pods = or_else(pods, applied_pods.iter().map(|it| it.cidr).collect(), PODS);
    let applied_services = applied.map(|applied| applied.service_network.clone());
    let services = or_else(services, applied_services.unwrap_or_default(), SERVICES);
    if is_whole {
        check_families(&pods, &services, &machine_network, problems);
    }

    let with_prefix = |cidr: IpNet| {
        let given = spec
            .cluster_network
            .iter()
            .find(|entry| entry.cidr.parse::<IpNet>() == Ok(cidr))
            .and_then(|entry| entry.host_prefix);
        let kept = applied_pods
            .iter()
            .find(|pods| pods.cidr == cidr)
            .map(|pods| pods.host_prefix);
        let default = [24, 64][Family::of(cidr.addr()) as usize];
        let host_prefix = given.or(kept).unwrap_or(default);
        PodNetwork { cidr, host_prefix }
    };
    let networking = Networking {
        network_type: spec
            .network_type
            .or(applied.map(|applied| applied.network_type))
            .unwrap_or_default(),
        machine_network,
        cluster_network: pods.into_iter().map(with_prefix).collect(),
        api_addresses: services.iter().map(|range| nth(range, 1)).collect(),
        dns_addresses: services.iter().map(|range| nth(range, 10)).collect(),
        service_network: services,
        dns_domain: dns_name(&spec.dns_domain, "networking.dnsDomain", problems)
            .or(applied.map(|applied| applied.dns_domain.clone()))
            .unwrap_or("cluster.local".into()),
        services: super::services::resolve(spec, problems),
    };
    let nodes = hosts.iter().filter(|host| host.roles.runs_kubelet());
    check_sizes(&networking, nodes.count(), problems);
    check_overlaps(&networking, problems);
    check_hosts(&networking, hosts, problems);
    networking
}

fn nth(range: &IpNet, index: u8) -> IpAddr {
    match range.network() {
        IpAddr::V4(first) => first.saturating_add(u32::from(index)).into(),
        IpAddr::V6(first) => first.saturating_add(u128::from(index)).into(),
    }
}

fn ranges<'a>(
    given: impl IntoIterator<Item = &'a String>,
    list: &str,
    problems: &mut Problems,
) -> Vec<IpNet> {
    let parse = |(index, text): (usize, &String)| {
        let field = format!("networking.{list}.{index}.cidr");
        let Ok(range) = text.parse::<IpNet>() else {
            problems.add(
                &field,
                format!("`{text}` is not a range of addresses"),
                format!("write it like `{}`", PODS[0]),
            );
            return None;
        };
        if range != range.trunc() {
            problems.add(
                &field,
                format!("`{text}` has host bits set"),
                format!("write `{}`", range.trunc()),
            );
        }
        Some(range.trunc())
    };
    given.into_iter().enumerate().filter_map(parse).collect()
}

fn check_families(pods: &[IpNet], services: &[IpNet], machines: &[IpNet], problems: &mut Problems) {
    let [pods, services, machines] = [pods, services, machines].map(families);
    let mut has_repeats = false;
    for (list, families) in [("clusterNetwork", &pods), ("serviceNetwork", &services)] {
        if let Some(family) = families.iter().duplicates().next() {
            has_repeats = true;
            let field = format!("networking.{list}.{}", families.len() - 1);
            problems.add(
                &field,
                format!("`{list}` has more than one {family} range"),
                "keep one for each address family",
            );
        }
    }
    if pods != services && !has_repeats {
        let message = format!(
            "the pods' address families are {}, but the services' are {}",
            pods.iter().join(" then "),
            services.iter().join(" then ")
        );
        problems.add(
            "networking.serviceNetwork",
            message,
            "give `clusterNetwork` and `serviceNetwork` the same families in the same order",
        );
    }
    if let Some(primary) = pods
        .first()
        .filter(|primary| !machines.is_empty() && !machines.contains(primary))
    {
        let message = format!(
            "the cluster's first address family is {primary}, but `machineNetwork` has no {primary} range"
        );
        problems.add(
            "networking.machineNetwork",
            message,
            format!("add the hosts' {primary} network"),
        );
    }
}

fn check_sizes(networking: &Networking, nodes: usize, problems: &mut Problems) {
    for (index, range) in networking.service_network.iter().enumerate() {
        let (widest, narrowest) = (range.max_prefix_len() - 20, range.max_prefix_len() - 4);
        if !(widest..=narrowest).contains(&range.prefix_len()) {
            let message = format!("the service network cannot be a /{}", range.prefix_len());
            problems.add(
                &format!("networking.serviceNetwork.{index}"),
                message,
                format!("give it a prefix from {widest} to {narrowest}"),
            );
        }
    }
    for (index, &PodNetwork { cidr, host_prefix }) in networking.cluster_network.iter().enumerate()
    {
        let field = format!("networking.clusterNetwork.{index}.hostPrefix");
        // The controller manager splits a range into at most 2^16 subnets.
        let (widest, narrowest) = (
            cidr.prefix_len(),
            (cidr.prefix_len() + 16).min(cidr.max_prefix_len() - 4),
        );
        if !(widest..=narrowest).contains(&host_prefix) {
            let hint = format!(
                "`hostPrefix` must be at least the range's own prefix, and at most {narrowest}"
            );
            problems.add(
                &field,
                format!("the pod network {cidr} cannot be split into /{host_prefix} subnets"),
                hint,
            );
            continue;
        }
        let subnets = 1 << (host_prefix - widest);
        if subnets < nodes {
            let message = format!(
                "the pod network {cidr} has {subnets} /{host_prefix} subnets for {nodes} nodes"
            );
            problems.add(
                &field,
                message,
                "widen the `cidr` of `networking.clusterNetwork`, or raise its `hostPrefix`",
            );
        }
    }
}

fn check_overlaps(networking: &Networking, problems: &mut Problems) {
    let machines = (networking.machine_network.iter().enumerate()).map(|(index, range)| {
        let field = format!("networking.machineNetwork.{index}.cidr");
        (field, "machine", *range)
    });
    let all = networking.own_ranges().chain(machines).collect_vec();
    for (index, (field, name, range)) in all.iter().enumerate() {
        for (other_field, other_name, other) in &all[index + 1..] {
            if range.contains(other) || other.contains(range) {
                // A default has no line to point at.
                let pointer = format!("/{}", field.replace('.', "/"));
                let is_written = problems.document.given.pointer(&pointer).is_some();
                let message =
                    format!("the {name} network {range} overlaps the {other_name} network {other}");
                problems.add(
                    if is_written { field } else { other_field },
                    message,
                    "choose ranges that are apart",
                );
            }
        }
    }
}

/// What the inventory alone shows to be wrong with the hosts' addresses.
fn check_hosts(networking: &Networking, hosts: &[Host], problems: &mut Problems) {
    let mut taken = std::collections::HashMap::new();
    for host in hosts {
        let name = &host.name;
        for address in host.given_addresses().chain(host.ssh_address).unique() {
            networking.check_clear_of(host, address, problems);
        }
        for address in host.given_addresses().unique() {
            if !networking.allows(address) {
                problems.add_for(
                    host,
                    format!("{address}, the address of `{name}`, is outside the machine network"),
                    "change the host's `ip`, or `networking.machineNetwork`",
                );
            }
            if let Some(other) = taken.insert(address, name) {
                let message = format!("`{other}` and `{name}` both have the address {address}");
                problems.add_for(host, message, "give each host its own `ip`");
            }
        }
    }
}

impl Networking {
    pub(super) fn machine_ranges(&self, family: Family) -> impl Iterator<Item = &IpNet> {
        let ranges = self.machine_network.iter();
        ranges.filter(move |range| Family::of(range.addr()) == family)
    }

    /// Whether `machineNetwork` lets a host use this address. It has no say in a family that it leaves out.
    pub(super) fn allows(&self, address: IpAddr) -> bool {
        let mut ranges = self.machine_ranges(Family::of(address)).peekable();
        ranges.peek().is_none() || ranges.any(|range| range.contains(&address))
    }
}
