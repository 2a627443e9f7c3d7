//! The ports that a host's parts use, and who may reach them.

use super::{Cluster, Node, Settings};
use crate::hosts::Roles;
use crate::spec::NetworkType;

impl Settings {
    /// The TCP ports that must be free, each with who needs it.
    pub(super) fn listeners(&self, roles: Roles) -> Vec<(u16, &'static str)> {
        let has_proxy = roles.runs_kubelet() && self.networking.services.kube_proxy.enabled;
        let (api, balancer) = (self.identity.api_port, self.identity.balancer_port);
        let all: [(bool, &[u16], &str); 7] = [
            (roles.etcd, &[2379, 2380], "etcd"),
            (roles.control_plane, &[api], "the API server"),
            (roles.control_plane, &[10257], "the controller manager"),
            (roles.control_plane, &[10259], "the scheduler"),
            (roles.runs_kubelet(), &[10248, 10250], "the kubelet"),
            (roles.runs_kubelet(), &[balancer], "kspray-balancer"),
            (has_proxy, &[10249, 10256], "kube-proxy"),
        ];
        let needed = all.into_iter().filter(|(is_needed, ..)| *is_needed);
        needed
            .flat_map(|(_, ports, user)| ports.iter().map(move |port| (*port, user)))
            .collect()
    }

    /// The UDP port that carries the pods' traffic between nodes.
    pub fn vxlan_port(&self) -> Option<u16> {
        match self.networking.network_type {
            NetworkType::Flannel | NetworkType::Cilium => Some(8472),
            NetworkType::Calico => Some(4789),
            NetworkType::Kubenet | NetworkType::None => None,
        }
    }

    /// What users and load balancers reach, as `PORT[-PORT]/PROTOCOL`.
    fn public_ports(&self, roles: Roles) -> Vec<String> {
        let mut ports = Vec::new();
        if roles.control_plane {
            ports.push(format!("{}/tcp", self.identity.api_port));
        }
        if roles.runs_kubelet() {
            let arguments = &self.control_plane.api_server.component.extra_args;
            let given = arguments.get("service-node-port-range");
            let node_ports = given.map_or("30000-32767", String::as_str);
            ports.extend([
                "10256/tcp".into(),
                format!("{node_ports}/tcp"),
                format!("{node_ports}/udp"),
            ]);
            ports.extend(self.installed.public_ports.clone());
        }
        ports
    }

    /// What a host of the cluster with the roles `from` reaches, and no stranger.
    fn private_ports(&self, roles: Roles, from: Roles) -> Vec<String> {
        let mut ports = Vec::new();
        if roles.etcd && from.uses_etcd() {
            ports.push("2379-2380/tcp".into());
        }
        if roles.runs_kubelet() && from.runs_kubelet() {
            ports.push("10250/tcp".into());
            ports.extend(self.installed.ports.clone());
            ports.extend(self.vxlan_port().map(|port| format!("{port}/udp")));
            if self.networking.network_type == NetworkType::Cilium {
                ports.push("4240/tcp".into());
            }
        }
        ports
    }
}

impl Cluster {
    /// Each as `open PORT`, `admit PORT ADDRESS` or `trust RANGE`.
    pub fn firewall_rules(&self, node: &Node) -> Vec<String> {
        let (settings, networking) = (&self.settings, &self.settings.networking);
        let public = settings.public_ports(node.roles);
        let mut rules = Vec::from_iter(public.iter().map(|port| format!("open {port}")));
        for peer in self.nodes.values().filter(|peer| peer.name != node.name) {
            for port in settings.private_ports(node.roles, peer.roles) {
                rules.extend(
                    peer.addresses()
                        .map(|address| format!("admit {port} {address}")),
                );
            }
        }
        if node.roles.runs_kubelet() {
            let pods = networking.cluster_network.iter().map(|pods| &pods.cidr);
            let ranges = pods.chain(&networking.service_network);
            rules.extend(ranges.map(|range| format!("trust {range}")));
        }
        rules
    }
}

#[cfg(test)]
mod tests {
    use crate::resolve::tests::resolved;

    #[test]
    fn only_the_clusters_hosts_reach_its_inner_ports() {
        let cluster = resolved("", None).unwrap();
        assert_eq!(
            cluster.firewall_rules(&cluster.nodes["a"]),
            [
                "open 6443/tcp",
                "open 10256/tcp",
                "open 30000-32767/tcp",
                "open 30000-32767/udp",
                "admit 10250/tcp 10.0.0.2",
                "admit 8472/udp 10.0.0.2",
                "trust 10.244.0.0/16",
                "trust 10.96.0.0/16",
            ]
        );
    }
}
