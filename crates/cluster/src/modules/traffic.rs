//! `cluster_traffic`: whether a pod reaches pods and a Service on other nodes, and resolves a name.
//!
//! The checks run in the network of the node's probe pod, with the host's tools. So they need no
//! image but the sandbox's, which every bundle and mirror has.

use std::net::IpAddr;

use base64::prelude::*;
use itertools::Itertools;

use crate::kit::Kit;
use crate::resolve::{Cluster, Node};
use crate::script;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

/// Each node tries so many of the next ones: in a small cluster, all.
const PEERS: usize = 8;
/// A Service picks one of CoreDNS's two pods for each query, so one in 65,536 checks stays on its node.
const QUERIES: u8 = 16;

options! {
    /// Fails if this node's probe pod gets no answer from other nodes' pods, a Service or DNS.
    pub struct ClusterTraffic {
        /// The ready pods, as lines of APP, NODE, UID and addresses.
        pods: String,
        /// Whether Services must work.
        services: bool,
        /// Whether CoreDNS must answer.
        dns: bool,
        /// The seconds that the network gets to settle.
        timeout: u64 = 30,
    }
}

struct Pod<'a> {
    is_probe: bool,
    node: &'a str,
    uid: &'a str,
    addresses: Vec<IpAddr>,
}

impl<'a> Pod<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let (app, node, uid) = words.next_tuple()?;
        let addresses = words.map(str::parse).try_collect().ok()?;
        let is_probe = app == "kspray-probe";
        Some(Self {
            is_probe,
            node,
            uid,
            addresses,
        })
    }
}

enum Target<'a> {
    /// On this node.
    Pod(&'a str),
    Service(&'static str, IpAddr),
}

impl ClusterTraffic {
    /// Each as traffic.sh takes it.
    fn checks<'a>(
        &self,
        cluster: &Cluster,
        own: &str,
        pods: &[Pod<'a>],
    ) -> Vec<(String, Target<'a>)> {
        let others = pods.iter().filter(|pod| pod.is_probe && pod.node != own);
        let peers = others.k_smallest_by_key(PEERS, |pod| (pod.node < own, pod.node));
        let resolvers = pods.iter().filter(|pod| self.dns && !pod.is_probe);
        let mut checks = Vec::new();
        for pod in peers.chain(resolvers) {
            for address in &pod.addresses {
                let check = if pod.is_probe {
                    format!("tcp={address}=9")
                } else {
                    format!("dns={address}=1")
                };
                checks.push((check, Target::Pod(pod.node)));
            }
        }
        let networking = &cluster.settings.networking;
        if self.services {
            let api = networking.api_addresses[0];
            checks.push((format!("tcp={api}=443"), Target::Service("kubernetes", api)));
        }
        for address in networking.dns_addresses.iter().filter(|_| self.dns) {
            let check = format!("dns={address}={QUERIES}");
            checks.push((check, Target::Service("kube-dns", *address)));
        }
        checks
    }
}

impl SharedModule for ClusterTraffic {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_traffic",
        "pods: '{{ cluster_pods.stdout }}'\nservices: true\ndns: true",
    )
    .no_check_mode()
    .only_observes();
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let (cluster, own) = (&resolved.cluster, resolved.node(&context.host)?);
        let pods = self.pods.lines().filter_map(Pod::parse).collect_vec();
        let probe = pods.iter().find(|pod| pod.is_probe && pod.node == own.name);
        let probe = probe.attempt(|| format!("`{}` runs no probe pod", context.host))?;
        let checks = self.checks(cluster, &own.name, &pods);
        let networking = &cluster.settings.networking;
        let name = format!("kubernetes.default.svc.{}", networking.dns_domain);
        let (query, answer) = exchange(&name, networking.api_addresses[0]);
        let script = format!(
            "pod={} deadline=$(($(date +%s) + {} * patience)) checks={} probe={}\nexport query={query} answer={answer}\n{IN_POD}",
            quote(&probe.uid.replace('-', ".")),
            self.timeout,
            quote(&checks.iter().map(|(check, _)| check).join(" ")),
            quote(include_str!("traffic.sh")),
        );
        let silent = script::run(context, "cannot check the pods' traffic", &script).await?;
        let failed = checks
            .iter()
            .filter(|(check, _)| silent.lines().contains(check.as_str()));
        let failed = failed.map(|(_, target)| target).collect_vec();
        explain(cluster, own, &failed).map_or(Ok(Outcome::default()), Err)
    }
}

/// A runtime may keep a process of its own in the pod's cgroup, on the host's network.
const IN_POD: &str = r#"network=
for file in $(grep -ls "pod$pod" /proc/[0-9]*/cgroup); do
    [ "${file%/*}/ns/net" -ef /proc/self/ns/net ] || network=${file%/*}/ns/net
done
[ "$network" ] || { echo "the probe pod has no process" >&2 && exit 1; }
while silent=$(seconds=$((2 * patience)) nsenter --net="$network" bash -c "$probe" probe $checks) || exit; [ "$silent" ]; do
    [ "$(date +%s)" -lt $deadline ] || break
    sleep 0.2
done
echo "$silent"
"#;

/// A DNS query for `name` in Base64, and in hex how a reply that gives `address` ends.
fn exchange(name: &str, address: IpAddr) -> (String, String) {
    let (kind, data) = match address {
        IpAddr::V4(address) => (1, address.octets().to_vec()),
        IpAddr::V6(address) => (28, address.octets().to_vec()),
    };
    // An id, "recursion desired", and one question.
    let mut query = vec![0x6b, 0x73, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in name.split('.') {
        query.push(label.len() as u8);
        query.extend(label.bytes());
    }
    query.extend([0, 0, kind, 0, 1]);
    let answer = format!("{:04x}{}", data.len(), hex::encode(data));
    (BASE64_STANDARD.encode(query), answer)
}

/// Names the lowest layer that failed, since those above fail with it.
fn explain(cluster: &Cluster, own: &Node, failed: &[&Target]) -> Option<Error> {
    let with_address = |name: &str| match cluster.nodes.values().find(|node| node.name == name) {
        Some(node) => format!("`{name}` ({})", node.address),
        None => format!("`{name}`"),
    };
    let here = with_address(&own.name);
    let others = failed.iter().filter_map(|target| match target {
        Target::Pod(node) if *node != own.name => Some(with_address(node)),
        _ => None,
    });
    let others = others.sorted().dedup().join(", ");
    let (problem, fix) = match (failed.first()?, cluster.settings.vxlan_port()) {
        (_, Some(port)) if !others.is_empty() => (
            format!("a pod on {here} cannot reach the pods on {others} through UDP port {port}"),
            format!(
                "let UDP {port} pass both ways between these hosts, in every firewall and security group"
            ),
        ),
        (_, None) if !others.is_empty() => (
            format!("a pod on {here} cannot reach the pods on {others}"),
            match cluster.settings.installed.network {
                true => "see the logs of the network's add-on, and the `ports` that it declares",
                false => "kubenet needs one network segment that lets the pods' addresses pass",
            }
            .into(),
        ),
        (Target::Pod(_), _) => (
            format!("a pod on {here} gets no right answer from CoreDNS on its own node"),
            "see CoreDNS's log, and the host's rules for forwarding".into(),
        ),
        (Target::Service(name, address), _) => (
            format!(
                "a pod on {here} reaches other pods, but not the Service `{name}` at {address}"
            ),
            "see kube-proxy's log on this node".into(),
        ),
    };
    Some(Error::new(problem).note("the cluster is installed, but its pods cannot talk").hint(format!("{fix}, then run kspray again; if your own network policy forbids this traffic, add `traffic` to `preflight.ignore`")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::tests::resolved;

    #[test]
    fn a_node_of_a_large_cluster_tries_the_next_few() {
        let lines = (10..40)
            .map(|n| format!("kspray-probe n{n} uid 10.244.{n}.2"))
            .collect_vec();
        let pods = lines
            .iter()
            .filter_map(|line| Pod::parse(line))
            .collect_vec();
        let module = ClusterTraffic {
            pods: String::new(),
            services: false,
            dns: false,
            timeout: 0,
        };
        let checks = module.checks(&resolved("", None).unwrap(), "n36", &pods);
        let subnets = checks
            .iter()
            .map(|(check, _)| check.split('.').nth(2).unwrap())
            .join(" ");
        assert_eq!(subnets, "37 38 39 10 11 12 13 14");
    }

    #[test]
    fn blames_the_tunnel_before_the_service() {
        let cluster = resolved("", None).unwrap();
        let service = Target::Service("kube-dns", [10, 96, 0, 10].into());
        let says = |failed: &[&Target]| {
            explain(&cluster, &cluster.nodes["a"], failed).map(|error| error.message.clone())
        };
        assert_eq!(
            says(&[&Target::Pod("b"), &service]).unwrap(),
            "a pod on `a` (10.0.0.1) cannot reach the pods on `b` (10.0.0.2) through UDP port 8472"
        );
        assert!(
            says(&[&service])
                .unwrap()
                .contains("not the Service `kube-dns`")
        );
        assert_eq!(says(&[]), None);
    }
}
