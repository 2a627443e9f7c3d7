//! The cluster's names, and where its API listens.

use std::net::{IpAddr, Ipv6Addr};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Problems;
use crate::hosts::is_dns_name;
use crate::spec::{Publish, Spec};

const RESERVED_PORTS: [u16; 10] = [
    0, 2379, 2380, 2381, 10248, 10249, 10250, 10256, 10257, 10259,
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub name: String,
    /// `NAME.BASEDOMAIN`
    pub domain: Option<String>,
    pub publish: Publish,
    pub api_port: u16,
    /// On each node's loopback address.
    pub balancer_port: u16,
    /// `HOST:PORT` of the user's own way to the API.
    #[serde(default)]
    pub api_endpoint: Option<String>,
    #[serde(default)]
    pub virtual_address: Option<IpAddr>,
    /// The user's names for the API certificate, with the endpoint's.
    #[serde(default, rename = "certSANs")]
    pub cert_sans: Vec<String>,
    #[serde(default)]
    pub ssh_keys: Vec<String>,
}

pub(super) fn resolve(
    spec: &Spec,
    applied: Option<&Identity>,
    problems: &mut Problems,
) -> Identity {
    let name = dns_name(&spec.metadata.name, "metadata.name", problems)
        .or(applied.map(|applied| applied.name.clone()))
        .unwrap_or("kubernetes".into());
    let applied_port = applied.map(|applied| applied.api_port);
    let api_port = spec.api_server.port.or(applied_port).unwrap_or(6443);
    let balancer_port = applied.map_or(7445, |applied| applied.balancer_port);
    if api_port == balancer_port || RESERVED_PORTS.contains(&api_port) {
        problems.add(
            "apiServer.port",
            format!("the API server cannot have port {api_port}"),
            "choose one that no other part of the cluster uses, such as 6443",
        );
    }
    let virtual_address = spec.api_server.virtual_address.as_ref().and_then(|given| {
        let refuse = |_: &_| {
            problems.add(
                "apiServer.virtualAddress",
                format!("`{given}` is not an address"),
                "write it like `192.0.2.100`",
            )
        };
        given.parse::<IpAddr>().inspect_err(refuse).ok()
    });
    let held = virtual_address.map(|address| address.to_string());
    let endpoint = (spec.api_server.endpoint.as_ref().or(held.as_ref()))
        .and_then(|given| endpoint(given, api_port, problems));
    let names = spec.api_server.cert_sans.iter().enumerate();
    let names = names
        .map(|(index, name)| {
            certificate_name(name, &format!("apiServer.certSANs.{index}"), problems)
        })
        .collect_vec();
    Identity {
        domain: dns_name(&spec.base_domain, "baseDomain", problems)
            .map(|base| format!("{name}.{base}")),
        name,
        publish: spec.publish.unwrap_or_default(),
        api_port,
        balancer_port,
        virtual_address,
        cert_sans: endpoint
            .iter()
            .map(|(host, _)| host.trim_matches(['[', ']']).to_owned())
            .chain(held)
            .chain(names)
            .unique()
            .collect(),
        api_endpoint: endpoint.map(|(host, port)| format!("{host}:{port}")),
        ssh_keys: ssh_keys(&spec.ssh_key, problems),
    }
}

fn endpoint(given: &str, default_port: u16, problems: &mut Problems) -> Option<(String, u16)> {
    let bare = given
        .strip_prefix("https://")
        .unwrap_or(given)
        .trim_end_matches('/');
    let bare = if bare.parse::<Ipv6Addr>().is_ok() {
        format!("[{bare}]")
    } else {
        bare.to_owned()
    };
    // A scheme with no port of its own keeps a written 443.
    let url = Url::parse(&format!("api://{bare}"))
        .ok()
        .filter(|url| url.path().is_empty() && url.username().is_empty());
    let found = url.and_then(|url| {
        let host = url.host_str()?.trim_end_matches('.').to_lowercase();
        Some((host, url.port().unwrap_or(default_port)))
    });
    let found = found.filter(|(host, _)| host.starts_with('[') || is_dns_name(host));
    if found.is_none() {
        problems.add(
            "apiServer.endpoint",
            format!("`{given}` is not a host and a port"),
            "write it like `api.example.com:6443`",
        );
    }
    found
}

fn certificate_name(given: &str, field: &str, problems: &mut Problems) -> String {
    if let Ok(address) = given.parse::<IpAddr>() {
        return address.to_string();
    }
    let (wildcard, rest) = given
        .strip_prefix("*.")
        .map_or(("", given), |rest| ("*.", rest));
    let name = dns_name(&Some(rest.to_owned()), field, problems).unwrap_or_default();
    format!("{wildcard}{name}")
}

fn ssh_keys(given: &[String], problems: &mut Problems) -> Vec<String> {
    let mut keys = Vec::new();
    for (index, text) in given.iter().enumerate() {
        let lines = text.lines().map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if russh::keys::PublicKey::from_openssh(line).is_err() {
                // It is not quoted, since it may be the private key.
                problems.add(
                    &format!("sshKey.{index}"),
                    "`sshKey` has a line that is not an SSH public key",
                    "paste the content of a file such as ~/.ssh/id_ed25519.pub",
                );
                break;
            }
            keys.push(line.to_owned());
        }
    }
    keys
}

/// In lower case, with no trailing dot.
pub(super) fn dns_name(
    given: &Option<String>,
    field: &str,
    problems: &mut Problems,
) -> Option<String> {
    let given = given.as_deref()?;
    let name = given.strip_suffix('.').unwrap_or(given).to_lowercase();
    if !is_dns_name(&name) {
        problems.add(
            field,
            format!("`{given}` is not a DNS name"),
            "use letters, digits, `-` and `.`",
        );
    }
    Some(name)
}
