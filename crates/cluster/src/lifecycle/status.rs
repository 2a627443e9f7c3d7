//! `cluster_inspect` and `cluster_status`: how the cluster is, in one table.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value as Json, json};
use tokio::sync::Mutex;
use x509_parser::pem::Pem;

use crate::kit::Kit;
use crate::resolve::{self, Node};
use crate::script::{ask, values};
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

const COLUMNS: [&str; 8] = [
    "HOST",
    "ROLES",
    "NODE",
    "VERSION",
    "API",
    "ETCD",
    "CERTIFICATES",
    "NOTES",
];
const DAY: i64 = 24 * 60 * 60;
/// A certificate with less than this part of its lifetime left is a fault: 30 days of a year.
const LAST_PART: i64 = 12;

/// What inspect.sh printed on each host.
type Reports = Mutex<HashMap<String, String>>;

options! {
    /// Reads a host's health for `cluster_status`.
    pub struct ClusterInspect {}
}

impl SharedModule for ClusterInspect {
    const ABOUT: About = About::new("kspray.cluster.cluster_inspect", "");
    type State = (Arc<Kit>, Reports);

    async fn run(&self, (kit, reports): &Self::State, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let node = resolved.node(&context.host)?;
        let api = SocketAddr::new(node.address, resolved.cluster.settings.identity.api_port);
        let mut script = include_str!("inspect.sh").to_owned();
        if node.roles.control_plane {
            script.insert_str(0, &format!("api={}\n", quote(&api.to_string())));
        }
        let printed = ask(context, "cannot inspect the host", &script).await?;
        reports
            .lock()
            .await
            .insert(context.host.to_string(), printed);
        Ok(Outcome::default())
    }
}

options! {
    /// Returns the `lines` of the status table, and whether the cluster is `healthy`.
    pub struct ClusterStatus {
        /// The hosts that this run tried to reach.
        hosts: Vec<String>,
    }
}

impl SharedModule for ClusterStatus {
    const ABOUT: About = About::new("kspray.cluster.cluster_status", "hosts: [node1]");
    type State = (Arc<Kit>, Reports);

    async fn run(&self, (kit, reports): &Self::State, _: &Context) -> Result<Outcome> {
        let record = kit.state.lock().await.record()?.clone();
        let applied = &record.applied;
        let (reports, cluster) = (reports.lock().await, &applied.cluster);
        let listings = cluster
            .control_plane()
            .filter_map(|(host, _)| reports.get(host))
            .flat_map(|report| values(report, "node"));
        let listed = listings
            .filter_map(|line| line.split(' ').collect_tuple())
            .map(|(name, state, version)| (name, (state, version)))
            .collect();

        let (mut rows, mut healthy) = (vec![COLUMNS.map(String::from)], true);
        let is_gone = |name: &String| kit.hosts.iter().all(|host| host.name != *name);
        let is_shown = |host: &String| self.hosts.contains(host) || is_gone(host);
        let fewest_seconds = cluster.settings.certificates.lifetime_seconds / LAST_PART;
        for (host, node) in cluster.nodes.iter().filter(|(host, _)| is_shown(host)) {
            let report = reports.get(host).map(String::as_str);
            let (cells, is_well) = row(host, node, report, &listed, fewest_seconds);
            rows.push(cells);
            healthy &= is_well;
        }
        let mut lines = vec![format!(
            "Cluster {}: Kubernetes {}, revision {}",
            cluster.settings.identity.name, cluster.settings.versions.kubernetes, applied.revision
        )];
        lines.extend(table(&rows));

        let mut drift = Vec::new();
        match resolve::settings(&kit.document, &kit.hosts, Some(cluster)) {
            Ok(wanted) => differences("", &json!(cluster.settings), &json!(wanted), &mut drift),
            Err(error) => drift.push(format!("the spec is refused: {error}")),
        }
        let moved = kit
            .hosts
            .iter()
            .filter(|host| !cluster.has_with_roles(host));
        for name in moved.map(|host| &host.name) {
            drift.push(format!(
                "{name} is not yet in the cluster as the inventory has it"
            ));
        }
        let gone = cluster.nodes.keys().filter(|name| is_gone(name));
        drift.extend(gone.map(|name| format!("{name} is not in the inventory")));
        let strangers = listed
            .keys()
            .filter(|name| cluster.nodes.values().all(|node| node.name != **name))
            .sorted();
        drift.extend(strangers.map(|name| format!("the node {name} is not kspray's")));
        lines.extend(if drift.is_empty() {
            vec!["Drift from the spec: none".to_owned()]
        } else {
            drift.iter().map(|line| format!("Drift: {line}")).collect()
        });

        for playbook in record.unfinished_playbooks() {
            lines.push(format!("Unfinished: run `kspray run {playbook}` again"));
            healthy = false;
        }
        Ok(Outcome::unchanged(
            map! { "lines" => lines, "healthy" => healthy },
        ))
    }
}

/// A host's cells, and whether all is well with it. `listed` has each node's state and version.
fn row(
    host: &str,
    node: &Node,
    report: Option<&str>,
    listed: &HashMap<&str, (&str, &str)>,
    fewest_seconds: i64,
) -> ([String; 8], bool) {
    let (roles, said) = (node.roles, report.unwrap_or_default());
    let one = |name| values(said, name).next();
    let only = |applies: bool, cell: &str| if applies { cell } else { "-" }.to_owned();
    let unlisted = if listed.is_empty() {
        "unknown"
    } else {
        "missing"
    };
    let guess = (unlisted, one("kubelet").unwrap_or("?"));
    let (state, version) = *listed.get(node.name.as_str()).unwrap_or(&guess);
    let absent = if report.is_some() { "down" } else { "?" };
    let left = seconds_left(said);
    let notes = report.map_or(vec!["unreachable"], |report| {
        values(report, "fault").collect()
    });
    let is_well = notes.is_empty()
        && (!roles.runs_kubelet() || state.starts_with("Ready"))
        && (!roles.control_plane || one("api").is_some())
        && (!roles.etcd || one("member").is_some())
        && left.is_some_and(|left| left >= fewest_seconds);
    let parts = [
        (roles.control_plane, "control-plane"),
        (roles.etcd, "etcd"),
        (roles.worker, "worker"),
    ];
    let parts = parts.iter().filter(|(has, _)| *has);
    let member = one("member").unwrap_or(absent);
    let etcd = format!("{member} {}", one("etcd").unwrap_or_default());
    let cells = [
        host.to_owned(),
        parts.map(|(_, name)| name).join(","),
        only(roles.runs_kubelet(), state),
        only(roles.runs_kubelet(), version.trim_start_matches('v')),
        only(roles.control_plane, one("api").unwrap_or(absent)),
        only(roles.etcd, etcd.trim()),
        match left {
            None => "?".into(),
            Some(..0) => "expired".into(),
            Some(left @ ..DAY) => format!("{} minutes", left / 60),
            Some(left) => format!("{} days", left / DAY),
        },
        notes.join("; "),
    ];
    let cells = cells.map(|cell| cell.replace(char::is_control, " "));
    (cells, is_well)
}

/// Until the first of a host's certificates expires.
fn seconds_left(report: &str) -> Option<i64> {
    let certificates = Pem::iter_from_buffer(&report.as_bytes()[report.find("-----BEGIN")?..])
        .map_while(Result::ok);
    let ends = certificates
        .filter_map(|pem| Some(pem.parse_x509().ok()?.validity().not_after.timestamp()));
    Some(ends.min()? - Timestamp::now().as_second())
}

fn table(rows: &[[String; 8]]) -> Vec<String> {
    let widths: [usize; 8] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; 8]| {
        let cells = row.iter().zip(widths);
        let mut padded = cells.map(|(cell, width)| format!("{cell:width$}"));
        padded.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

fn differences(path: &str, applied: &Json, wanted: &Json, found: &mut Vec<String>) {
    match (applied, wanted) {
        _ if applied == wanted => {}
        (Json::Object(before), Json::Object(after)) => {
            for name in before.keys().chain(after.keys()).unique() {
                let path = format!("{path}.{name}");
                let path = path.trim_start_matches('.');
                differences(path, &applied[name], &wanted[name], found);
            }
        }
        // Other values may be long, or secret.
        _ if path.starts_with("versions.") => {
            found.push(format!("{path} is {applied}, and the spec says {wanted}").replace('"', ""))
        }
        _ => found.push(format!("{path} differs from the spec")),
    }
}
