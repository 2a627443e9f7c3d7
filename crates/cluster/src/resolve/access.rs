//! How the controller and the hosts reach the world: proxy, trust, mirrors and logins.

use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use url::{Position, Url};

use super::Problems;
use super::checks::is_made_of;
use super::identity::Identity;
use super::networking::Networking;
use crate::hosts::{Host, is_dns_name};
use crate::spec::{self, Spec, TrustPolicy};
use kspray_data::secrets;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    pub proxy: Option<Proxy>,
    /// Only if its policy installs it.
    pub additional_trust_bundle: Option<String>,
    pub file_mirror: Option<String>,
    pub image_mirrors: Vec<ImageMirror>,
    pub trusts_mirrors: bool,
    pub registry_logins: Vec<Login>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proxy {
    pub http_proxy: Option<String>,
    pub https_proxy: Option<String>,
    pub no_proxy: Vec<String>,
    /// How many at the start of `no_proxy` stay the same when nodes come and go.
    #[serde(skip)]
    pub lasting: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ImageMirror {
    pub source: String,
    /// `http` or `https`
    pub scheme: String,
    pub registry: String,
    /// Empty, or starting with `/`.
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Login {
    pub registry: String,
    pub username: String,
    pub password: String,
}

impl Proxy {
    pub(super) fn exempt(&mut self, names: impl IntoIterator<Item = impl ToString>) {
        let names = names.into_iter().map(|name| name.to_string());
        self.no_proxy = self.no_proxy.drain(..).chain(names).unique().collect();
    }
}

impl ImageMirror {
    /// containerd can only put a path before an image's own. This is that path, if one does the job.
    pub fn prefix(&self) -> Option<&str> {
        let slash = self.source.find('/').unwrap_or(self.source.len());
        self.path.strip_suffix(&self.source[slash..])
    }
}

pub(super) fn resolve(
    spec: &Spec,
    identity: &Identity,
    networking: &Networking,
    hosts: &[Host],
    problems: &mut Problems,
) -> Access {
    let proxy = spec
        .proxy
        .as_ref()
        .map(|given| proxy(given, identity, networking, hosts, problems));
    let mut bundle = spec.additional_trust_bundle.clone();
    bundle
        .iter()
        .for_each(|pem| problems.check_certificates("additionalTrustBundle", pem));
    if proxy.is_none()
        && spec.additional_trust_bundle_policy != Some(TrustPolicy::Always)
        && bundle.take().is_some()
    {
        problems.warn(
            "additionalTrustBundle",
            "without a proxy, `additionalTrustBundle` is not used",
            "set `additionalTrustBundlePolicy: Always`",
        );
    }
    let mut access = Access {
        proxy,
        additional_trust_bundle: bundle,
        trusts_mirrors: spec.trust_mirrors == Some(true),
        file_mirror: spec
            .file_mirror
            .as_ref()
            .and_then(|given| problems.web_address("fileMirror", given))
            .map(String::from),
        ..Access::default()
    };
    for (index, login) in spec.registry_logins.iter().enumerate() {
        let field = |name| format!("registryLogins.{index}.{name}");
        problems.require(&field("username"), &login.username);
        problems.require(&field("password"), &login.password);
        if problems.require(&field("registry"), &login.registry)
            && let Some(address) = repository(&login.registry, &field("registry"), problems)
        {
            access.registry_logins.push(Login {
                registry: registry_of(&address),
                username: login.username.clone(),
                password: login.password.clone(),
            });
        }
    }
    for (index, entry) in spec.image_content_sources.iter().enumerate() {
        access.add_mirrors(entry, &format!("imageContentSources.{index}"), problems);
    }
    access.registry_logins = access
        .registry_logins
        .drain(..)
        .unique_by(|login| login.registry.clone())
        .collect();
    access
}

impl Access {
    fn add_mirrors(
        &mut self,
        entry: &spec::ImageContentSource,
        field: &str,
        problems: &mut Problems,
    ) {
        let source = entry.source.trim_end_matches('/');
        if !source.starts_with(char::is_alphanumeric)
            || !is_made_of(source, "._-:/")
            || source.contains("://")
            || entry.mirrors.is_empty()
        {
            let hint =
                "write it like `{source: registry.k8s.io, mirrors: [registry.example.com/k8s]}`";
            problems.add(
                field,
                "an image source needs a `source` without a scheme, and `mirrors`",
                hint,
            );
        }
        for (index, given) in entry.mirrors.iter().enumerate() {
            let field = format!("{field}.mirrors.{index}");
            let Some(address) = repository(given, &field, problems) else {
                continue;
            };
            let mirror = ImageMirror {
                source: source.to_owned(),
                scheme: address.scheme().into(),
                registry: registry_of(&address),
                path: address.path().trim_end_matches('/').into(),
            };
            if let Some(password) = address.password() {
                let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
                secrets::register(&decode(password));
                self.registry_logins.push(Login {
                    registry: mirror.registry.clone(),
                    username: decode(address.username()),
                    password: decode(password),
                });
            }
            if mirror.prefix().is_none() {
                let message = format!(
                    "this mirror of {source} serves kspray's own downloads, but containerd cannot use it"
                );
                problems.warn(
                    &field,
                    message,
                    "end the mirror's path with the source's, or add the images to `extraImages`",
                );
            }
            self.image_mirrors.push(mirror);
        }
    }
}

fn repository(given: &str, field: &str, problems: &mut Problems) -> Option<Url> {
    let scheme = if given.contains("://") {
        ""
    } else {
        "https://"
    };
    problems.web_address(field, &format!("{scheme}{given}"))
}

fn registry_of(address: &Url) -> String {
    match &address[Position::BeforeHost..Position::AfterPort] {
        "index.docker.io" | "registry-1.docker.io" => "docker.io".into(),
        other => other.into(),
    }
}

fn proxy(
    spec: &spec::Proxy,
    identity: &Identity,
    networking: &Networking,
    hosts: &[Host],
    problems: &mut Problems,
) -> Proxy {
    if spec.http_proxy.is_none() && spec.https_proxy.is_none() {
        problems.add(
            "proxy",
            "`proxy` needs at least one of `httpProxy` and `httpsProxy`",
            "add one, or remove `proxy`",
        );
    }
    let mut address = |field, given: &Option<String>| {
        let address = problems.web_address(field, given.as_ref()?)?;
        // Parsing drops a scheme's own port, and curl would then take 1080.
        let port = address.port_or_known_default()?;
        let start = address[..Position::AfterHost].replace('\'', "%27");
        Some(format!("{start}:{port}"))
    };
    let mut proxy = Proxy {
        http_proxy: address("proxy.httpProxy", &spec.http_proxy),
        https_proxy: address("proxy.httpsProxy", &spec.https_proxy),
        no_proxy: Vec::new(),
        lasting: 0,
    };
    for (index, list) in spec.no_proxy.iter().enumerate() {
        let entries = list
            .split([',', ' ', '\t', '\n'])
            .filter(|entry| !entry.is_empty());
        for entry in entries {
            let entry = match entry.strip_prefix("*.") {
                Some(domain) => format!(".{}", domain.to_lowercase()),
                None => entry.to_lowercase(),
            };
            let host = entry
                .rsplit_once(':')
                .filter(|(_, port)| port.parse::<u16>().is_ok())
                .map_or(entry.as_str(), |(host, _)| host);
            if entry != "*"
                && entry.parse::<IpNet>().is_err()
                && entry.parse::<IpAddr>().is_err()
                && !is_dns_name(host.trim_matches('.'))
            {
                problems.add(
                    &format!("proxy.noProxy.{index}"),
                    format!("`{entry}` is neither a domain nor a range of addresses"),
                    "write it like `.example.com` or `10.0.0.0/8`",
                );
            }
            proxy.exempt([entry]);
        }
    }
    proxy.exempt(["localhost", "127.0.0.1", "::1", ".svc"]);
    proxy.exempt(networking.own_ranges().map(|(.., range)| range));
    proxy.exempt(&networking.machine_network);
    let domains = identity.domain.iter().chain([&networking.dns_domain]);
    proxy.exempt(domains.map(|domain| format!(".{domain}")));
    proxy.lasting = proxy.no_proxy.len();
    proxy.exempt(hosts.iter().map(|host| host.name.to_lowercase()));
    let addresses = |host: &Host| host.given_addresses().chain(host.ssh_address);
    proxy.exempt(hosts.iter().flat_map(addresses));
    proxy
}
