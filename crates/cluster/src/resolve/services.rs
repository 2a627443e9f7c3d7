//! kube-proxy, CoreDNS and the hosts' own resolver.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

use super::Problems;
use super::arguments::{self, Arguments};
use crate::spec::{self, ProxyMode};

const MANAGED: &[&str] = &[
    "config",
    "kubeconfig",
    "master",
    "hostname-override",
    "cluster-cidr",
    "proxy-mode",
    "bind-address",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Services {
    pub kube_proxy: KubeProxy,
    #[serde(rename = "coreDNS")]
    pub core_dns: CoreDns,
    pub host_resolver: HostResolver,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KubeProxy {
    pub enabled: bool,
    pub mode: ProxyMode,
    pub extra_args: Arguments,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CoreDns {
    pub enabled: bool,
    pub upstreams: Vec<SocketAddr>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostResolver {
    pub enabled: bool,
}

pub(super) fn resolve(spec: &spec::Networking, problems: &mut Problems) -> Services {
    let kube_proxy = KubeProxy {
        enabled: spec.kube_proxy.enabled.unwrap_or(true),
        mode: spec.kube_proxy.mode.unwrap_or_default(),
        extra_args: arguments::resolve(
            &spec.kube_proxy.extra_args,
            "networking.kubeProxy",
            MANAGED,
            problems,
        ),
    };
    let upstream = |(index, text): (usize, &String)| {
        let server = text.parse().or_else(|_| {
            text.parse()
                .map(|address: IpAddr| SocketAddr::new(address, 53))
        });
        let server = server.ok().filter(|server| !server.ip().is_loopback());
        if server.is_none() {
            let field = format!("networking.coreDNS.upstreams.{index}");
            problems.add(
                &field,
                format!("CoreDNS cannot ask `{text}`"),
                "give a server's IP address, and not a loopback one",
            );
        }
        server
    };
    let core_dns = CoreDns {
        enabled: spec.core_dns.enabled.unwrap_or(true),
        upstreams: spec
            .core_dns
            .upstreams
            .iter()
            .enumerate()
            .filter_map(upstream)
            .collect(),
    };
    let host_resolver = HostResolver {
        enabled: core_dns.enabled && spec.host_resolver.enabled == Some(true),
    };
    Services {
        kube_proxy,
        core_dns,
        host_resolver,
    }
}
