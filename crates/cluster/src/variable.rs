//! The `cluster` variable: the resolved spec, and what roles would otherwise work out from it.

use std::net::{IpAddr, SocketAddr};

use indexmap::IndexMap;
use serde::Serialize;

use super::distribution::Layout;
use super::resolve::{Cluster, Confidential, Family, ImageMirror, Node, Settings};
use kspray_contract::Effect;
use kspray_data::checksum::sha256;
use kspray_data::{Result, Value, json, map};

pub const NAME: &str = "cluster";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Variable<'a> {
    #[serde(flatten)]
    settings: &'a Settings,
    #[serde(flatten)]
    confidential: &'a Confidential,
    nodes: IndexMap<&'a String, NodeVariable<'a>>,
    families: Vec<Family>,
    /// The mirrors that containerd can use, by the registry that they stand for.
    registries: IndexMap<&'a str, Vec<Mirror>>,
    /// Changes with the proxy settings, but not with the list of nodes.
    proxy_digest: Option<String>,
    /// Whether the cluster existed before this run.
    live: bool,
    /// The control-plane host that does this run's cluster-wide work.
    primary: Option<&'a String>,
    /// The Kubernetes nodes of this run, by their node names.
    nodes_in_run: Vec<&'a String>,
    /// Each as `ADDRESS:PORT`.
    api_servers: Vec<SocketAddr>,
    etcd_endpoints: Vec<String>,
    /// Each as `NAME=URL`.
    etcd_peers: Vec<String>,
    /// The hosts with a firewall that this run does not include.
    firewalls_left_out: Vec<&'a String>,
    kernel_modules: Vec<&'static str>,
    ciphers: [&'static str; 6],
    /// Whether the API servers take requests without a login.
    anonymous_api: bool,
    any_user_namespace: bool,
    /// Whether CoreDNS has a resolver to ask for outside names.
    any_resolver: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NodeVariable<'a> {
    #[serde(flatten)]
    node: &'a Node,
    #[serde(flatten)]
    layout: Layout,
    addresses: Vec<IpAddr>,
    /// With brackets, if it is an IPv6 one.
    url_address: String,
    /// In the order in which this node tries them.
    api_servers: Vec<SocketAddr>,
}

#[derive(Serialize)]
struct Mirror {
    url: String,
    /// Whether the URL has the whole path to the registry's API.
    whole: bool,
}

fn node_variable<'a>(node: &'a Node, api_servers: &[SocketAddr]) -> NodeVariable<'a> {
    // A host prefers its own API server. Others start at different ones, which spreads the load.
    let own = api_servers
        .iter()
        .position(|server| server.ip() == node.address);
    let (last_byte, url_address) = match node.address {
        IpAddr::V4(address) => (address.octets()[3], address.to_string()),
        IpAddr::V6(address) => (address.octets()[15], format!("[{address}]")),
    };
    let mut api_servers = api_servers.to_vec();
    let first = own.unwrap_or(usize::from(last_byte) % api_servers.len().max(1));
    api_servers.rotate_left(first);
    NodeVariable {
        node,
        layout: node.system.distribution.layout(),
        addresses: node.addresses().collect(),
        url_address,
        api_servers,
    }
}

fn registries(mirrors: &[ImageMirror]) -> IndexMap<&str, Vec<Mirror>> {
    let mut all = IndexMap::<_, Vec<Mirror>>::new();
    for mirror in mirrors {
        let Some(prefix) = mirror.prefix() else {
            continue;
        };
        let api = if prefix.is_empty() { "" } else { "/v2" };
        let url = format!("{}://{}{api}{prefix}", mirror.scheme, mirror.registry);
        let registry = mirror.source.split('/').next().unwrap_or_default();
        let known = all.entry(registry).or_default();
        if known.iter().all(|other| other.url != url) {
            known.push(Mirror {
                url,
                whole: !prefix.is_empty(),
            });
        }
    }
    all
}

/// Gives what `build` made to the tasks that follow.
pub fn set(cluster: Value) -> Effect {
    Effect::SetFacts {
        variables: map! { NAME => cluster },
        cacheable: false,
    }
}

pub fn build(cluster: &Cluster, live: bool, is_in_run: impl Fn(&str) -> bool) -> Result<Value> {
    let nodes = || cluster.nodes.iter();
    let kubelets = || nodes().filter(|(_, node)| node.roles.runs_kubelet());
    let url = |node: &Node, port| format!("https://{}", SocketAddr::new(node.address, port));
    let settings = &cluster.settings;
    let access = &settings.confidential.access;
    let api_servers = cluster.api_servers();
    json::to_value(&Variable {
        settings,
        confidential: &settings.confidential,
        nodes: nodes()
            .map(|(host, node)| (host, node_variable(node, &api_servers)))
            .collect(),
        families: settings.networking.families(),
        registries: registries(&access.image_mirrors),
        proxy_digest: access.proxy.as_ref().map(|proxy| {
            let exempt = &proxy.no_proxy[..proxy.lasting];
            let lasting = (&proxy.http_proxy, &proxy.https_proxy, exempt);
            sha256(format!("{lasting:?}").as_bytes())
        }),
        live,
        primary: cluster
            .control_plane()
            .map(|(host, _)| host)
            .min_by_key(|host| !is_in_run(host)),
        nodes_in_run: kubelets()
            .filter(|(host, _)| is_in_run(host))
            .map(|(_, node)| &node.name)
            .collect(),
        api_servers,
        etcd_endpoints: match &settings.etcd.external {
            Some(external) => external.endpoints.clone(),
            None => cluster.etcd().map(|(_, node)| url(node, 2379)).collect(),
        },
        etcd_peers: cluster
            .etcd()
            .map(|(_, node)| format!("{}={}", node.name, url(node, 2380)))
            .collect(),
        firewalls_left_out: nodes()
            .filter(|(host, node)| node.system.firewall.is_some() && !is_in_run(host))
            .map(|(host, _)| host)
            .collect(),
        kernel_modules: settings.kernel_modules(),
        ciphers: super::resolve::CIPHERS,
        anonymous_api: settings.control_plane.api_server.takes_anonymous_requests(),
        any_user_namespace: kubelets().any(|(_, node)| node.user_namespace),
        any_resolver: kubelets().any(|(_, node)| node.resolv_conf.is_some()),
    })
}
