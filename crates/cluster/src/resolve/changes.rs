//! Changes that a live cluster cannot take.

use std::collections::HashMap;

use serde_json::json;

use super::{Cluster, Problems};
use crate::hosts::Host;
use crate::spec::Document;
use crate::survey::Survey;
use kspray_data::{Error, Result};

/// Each field of the spec, with its place among the settings.
const FIXED: [(&str, &str); 11] = [
    ("versions.kubernetes", "/versions/kubernetes"),
    ("versions.etcd", "/versions/etcd"),
    ("networking.networkType", "/networking/networkType"),
    ("networking.clusterNetwork", "/networking/clusterNetwork"),
    ("networking.serviceNetwork", "/networking/serviceNetwork"),
    ("networking.dnsDomain", "/networking/dnsDomain"),
    ("apiServer.port", "/apiPort"),
    ("etcd.dataDir", "/etcd/dataDir"),
    ("containerRuntime", "/runtime/name"),
    ("platform", "/platform/name"),
    ("bootstrapInPlace.installationDisk", "/installationDisk"),
];

/// Resolves the spec for a cluster whose data is there, but whose hosts may be any.
pub fn on_other_hosts(
    document: &Document,
    hosts: &[Host],
    surveys: &HashMap<String, Survey>,
    running: &Cluster,
) -> Result<Cluster> {
    let mut running = running.clone();
    running.nodes.clear();
    let cluster = super::cluster(document, hosts, surveys, Some(&running))?;
    let mut problems = Problems {
        document,
        found: Vec::new(),
    };
    check(&running, &cluster, &mut problems);
    Error::all(problems.found).map(|()| cluster)
}

pub(super) fn check(applied: &Cluster, wanted: &Cluster, problems: &mut Problems) {
    let (old, new) = (json!(applied.settings), json!(wanted.settings));
    for (field, pointer) in FIXED {
        let (before, after) = (json!(old.pointer(pointer)), json!(new.pointer(pointer)));
        if before != after {
            let way = if field.starts_with("versions.") && !applied.nodes.is_empty() {
                ", or use `kspray run upgrade`"
            } else {
                ""
            };
            problems.add(
                field,
                format!("`{field}` of a running cluster cannot change to {after}"),
                format!("set it back to {before}{way}"),
            );
        }
    }

    for (host, before) in &applied.nodes {
        let has_peers = before.roles.uses_etcd();
        let fault = match wanted.nodes.get(host) {
            None if has_peers => {
                format!("`{host}` is part of the running cluster, but not of the inventory")
            }
            Some(after) if has_peers && before.address != after.address => format!(
                "the address of `{host}` cannot change from {} to {}",
                before.address, after.address
            ),
            Some(after)
                if (before.roles.etcd && !after.roles.etcd)
                    || (before.roles.control_plane && !after.roles.control_plane)
                    || (before.roles.runs_kubelet() && !after.roles.runs_kubelet()) =>
            {
                format!("`{host}` cannot give up its part in a running cluster")
            }
            _ => continue,
        };
        problems.add("", fault, format!("first take it out with `kspray run remove-node -e node={host}`; another cluster's inventory needs a folder of its own"));
    }
    if applied.etcd().next().is_none() != wanted.etcd().next().is_none()
        && !applied.nodes.is_empty()
    {
        problems.add(
            "etcd.external",
            "a running cluster cannot move to or from an external etcd",
            "set it back",
        );
    }
}
