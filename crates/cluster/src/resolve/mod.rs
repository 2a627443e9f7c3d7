//! Spec, inventory, surveys and the last applied spec -> what the roles read. Nothing here does I/O.
//!
//! A user's value wins over the last applied one, which wins over the default.

mod access;
mod addons;
mod advance;
mod arguments;
mod authentication;
mod certificates;
mod changes;
mod charts;
mod checks;
mod confidential;
mod control_plane;
mod etcd;
mod groups;
mod hardening;
mod identity;
mod images;
mod manifests;
mod networking;
mod nodes;
mod platform;
mod ports;
mod preflight;
mod runtime;
mod safeguards;
mod services;
#[cfg(test)]
pub mod tests;
mod versions;

pub use access::{Access, ImageMirror, Login};
pub use addons::Addon;
pub use advance::{ETCD_BEFORE_3_6, advance};
pub use changes::on_other_hosts;
pub use charts::{Chart, ChartSource, Published};
pub use confidential::{Confidential, shown_address};
pub use groups::{Taint, Tuning};
pub use hardening::{CIPHERS, Hardening};
pub use manifests::{Manifest, objects};
pub use networking::Family;
pub use nodes::Node;
pub use platform::{Cloud, Platform};
pub use versions::Versions;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::net::SocketAddr;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::hosts::Host;
use super::spec::{Check, Document, NetworkType};
use super::survey::Survey;
use kspray_data::checksum::sha256;
use kspray_data::{Error, Result, warnings};

/// All that is decided before any connection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    #[serde(flatten)]
    pub identity: identity::Identity,
    pub versions: Versions,
    pub networking: networking::Networking,
    #[serde(flatten)]
    pub control_plane: control_plane::ControlPlane,
    #[serde(default)]
    pub etcd: etcd::Etcd,
    #[serde(default)]
    pub certificates: certificates::Certificates,
    #[serde(default)]
    pub runtime: runtime::Runtime,
    #[serde(default)]
    pub node_groups: IndexMap<String, Tuning>,
    #[serde(default)]
    pub platform: Option<Platform>,
    #[serde(default)]
    pub installation_disk: Option<String>,
    #[serde(default)]
    pub skips_traffic_check: bool,
    #[serde(default)]
    pub hardening: Hardening,
    #[serde(default)]
    pub installed: addons::Installed,
    pub images: images::Images,
    #[serde(skip)]
    pub confidential: Confidential,
}

impl Settings {
    /// One for each component, which changes when its settings do.
    pub fn digests(&self) -> BTreeMap<String, String> {
        let (control_plane, images) = (&self.control_plane, &self.images.parts);
        let image = |part| images.get(part);
        let mut addons = images.clone();
        addons.retain(|part, _| {
            !["apiServer", "controllerManager", "scheduler"].contains(&part.as_str())
        });
        let all = [
            (
                "apiServer",
                json!([
                    control_plane.api_server,
                    image("apiServer"),
                    self.identity.api_port,
                    self.etcd.external
                ]),
            ),
            (
                "controllerManager",
                json!([control_plane.controller_manager, image("controllerManager")]),
            ),
            (
                "scheduler",
                json!([control_plane.scheduler, image("scheduler")]),
            ),
            ("addons", json!([self.networking, self.platform, addons])),
            ("extraManifests", json!(self.confidential.extra_manifests)),
        ];
        let Confidential { addons, charts, .. } = &self.confidential;
        let installs = self
            .installed
            .anything
            .then(|| ("addons and charts", json!([addons, charts])));
        (all.into_iter().chain(installs))
            .map(|(name, settings)| (name.into(), sha256(settings.to_string().as_bytes())))
            .collect()
    }
}

/// The resolved spec. It is stored, so a new field needs `#[serde(default)]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    #[serde(flatten)]
    pub settings: Settings,
    /// By inventory name.
    pub nodes: IndexMap<String, Node>,
    #[serde(default)]
    pub digests: BTreeMap<String, String>,
}

impl Cluster {
    pub fn control_plane(&self) -> impl Iterator<Item = (&String, &Node)> {
        self.nodes
            .iter()
            .filter(|(_, node)| node.roles.control_plane)
    }

    pub fn etcd(&self) -> impl Iterator<Item = (&String, &Node)> {
        self.nodes.iter().filter(|(_, node)| node.roles.etcd)
    }

    /// Sorted.
    pub fn api_servers(&self) -> Vec<SocketAddr> {
        let port = self.settings.identity.api_port;
        let addresses = self.control_plane().map(|(_, node)| node.address).sorted();
        addresses.map(|it| SocketAddr::new(it, port)).collect()
    }

    /// Whether the host is a node, with the roles that the inventory gives it.
    pub fn has_with_roles(&self, host: &Host) -> bool {
        self.nodes.get(&host.name).map(|node| node.roles) == Some(host.roles)
    }

    /// Whether this cluster may exist: only a look at all of its etcd hosts can show that it does not.
    pub fn is_live(&self, surveys: &HashMap<String, Survey>) -> bool {
        if self.settings.etcd.external.is_some() {
            let is_fresh = |host: &str| surveys.get(host).is_some_and(|it| it.cluster_id.is_none());
            return !self.control_plane().all(|(host, _)| is_fresh(host));
        }
        let is_empty =
            |node: &Node, survey: &Survey| survey.has(node.address) && !survey.has_etcd_data;
        !self
            .etcd()
            .all(|(_, node)| surveys.values().any(|survey| is_empty(node, survey)))
    }
}

pub fn settings(
    document: &Document,
    hosts: &[Host],
    applied: Option<&Cluster>,
) -> Result<Settings> {
    let (spec, applied) = (&document.spec, applied.map(|applied| &applied.settings));
    let problems = &mut Problems {
        document,
        found: document.misfits().collect(),
    };
    let identity = identity::resolve(spec, applied.map(|applied| &applied.identity), problems);
    let applied_runtime = applied.map(|applied| &applied.runtime);
    let runtime_name = runtime::name(spec, applied_runtime);
    let applied_versions = applied.map(|applied| &applied.versions);
    let versions = versions::resolve(spec, &runtime_name, applied_versions, problems);
    let applied_networking = applied.map(|applied| &applied.networking);
    let networking = networking::resolve(&spec.networking, applied_networking, hosts, problems);
    let platform = platform::resolve(spec, &identity.name, problems);
    let certificates = certificates::resolve(&spec.certificates, problems);
    let hardening = hardening::resolve(&spec.hardening, applied.map(|it| it.hardening), problems);
    let confidential = Confidential {
        access: access::resolve(spec, &identity, &networking, hosts, problems),
        extra_manifests: manifests::resolve(&spec.extra_manifests, problems),
        addons: addons::resolve(spec, networking.network_type, problems),
        charts: charts::resolve(&spec.charts, problems),
        licence: spec.licence.clone(),
        external_etcd_key: spec.etcd.external.as_ref().and_then(|it| it.key.clone()),
        platform: spec.platform.clone(),
    };
    let mut control_plane = control_plane::resolve(
        spec,
        &networking,
        platform.is_some(),
        certificates,
        hardening,
        applied.map(|applied| &applied.control_plane),
        problems,
    );
    control_plane.api_server.keep_retries(versions.kubernetes);
    let installed = addons::Installed::of(&confidential, applied.map(|applied| &applied.installed));
    let settings = Settings {
        control_plane,
        etcd: etcd::resolve(&spec.etcd, applied.map(|it| &it.etcd), hosts, problems),
        runtime: runtime::resolve(
            spec,
            networking.network_type,
            versions.docker_series(),
            applied_runtime,
            problems,
        ),
        node_groups: groups::resolve(spec, problems),
        installation_disk: nodes::installation_disk(spec, applied, hosts, problems),
        images: images::resolve(
            spec,
            &versions,
            &networking,
            platform.as_ref(),
            applied,
            problems,
        ),
        confidential,
        hardening,
        skips_traffic_check: spec.preflight.ignore.contains(&Check::Traffic)
            || (networking.network_type == NetworkType::None && !installed.network),
        installed,
        identity,
        certificates,
        versions,
        networking,
        platform,
    };
    safeguards::check(&settings, applied, hosts, problems);
    problems
        .found
        .sort_by_key(|problem| problem.place.map(|place| (&place.source.path, place.line)));
    Error::all(problems.found.drain(..))?;
    Ok(settings)
}

/// Hosts without a survey, as under `--limit`, keep what `applied` knows of them.
pub fn cluster(
    document: &Document,
    hosts: &[Host],
    surveys: &HashMap<String, Survey>,
    applied: Option<&Cluster>,
) -> Result<Cluster> {
    let mut settings = settings(document, hosts, applied)?;
    let mut problems = Problems {
        document,
        found: Vec::new(),
    };
    let nodes = nodes::resolve(&settings, hosts, surveys, applied, &mut problems);
    if let Some(held) = settings.identity.virtual_address
        && let Some((host, _)) = nodes.iter().find(|(_, it)| it.addresses().contains(&held))
    {
        problems.add(
            "apiServer.virtualAddress",
            format!("`{host}` already has this address"),
            "choose a free one on the same network",
        );
    }
    if let Some(proxy) = &mut settings.confidential.access.proxy {
        proxy.exempt(nodes.values().flat_map(Node::addresses));
    }
    let cluster = Cluster {
        digests: settings.digests(),
        settings,
        nodes,
    };
    if let Some(applied) =
        applied.filter(|applied| problems.found.is_empty() && applied.is_live(surveys))
    {
        changes::check(applied, &cluster, &mut problems);
    }
    preflight::check(&cluster, hosts, surveys, &mut problems);
    Error::all(problems.found)?;
    Ok(cluster)
}

/// Collects every problem of one pass. An area that reports one goes on with its default.
struct Problems<'a> {
    document: &'a Document,
    found: Vec<Error>,
}

impl Problems<'_> {
    fn add(&mut self, field: &str, message: impl Display, hint: impl Display) {
        if !self.document.is_misfit(field) {
            let place = self.document.place(field);
            self.found.push(Error::parse(message).at(place).hint(hint));
        }
    }

    fn warn(&self, field: &str, message: impl Display, hint: impl Display) {
        let place = self.document.place(field);
        warnings::warn(Error::new(message).at(place).hint(hint));
    }

    fn add_for(&mut self, host: &Host, message: impl Display, hint: impl Display) {
        self.found
            .push(Error::parse(message).at(host.place).hint(hint));
    }
}
