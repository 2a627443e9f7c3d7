//! etcd: on the hosts of the group `etcd`, or somebody else's.

use serde::{Deserialize, Serialize};

use super::arguments::{self, Arguments};
use super::{Problems, checks};
use crate::hosts::Host;
use crate::spec;
use kspray_data::{Error, warnings};

const MANAGED: &[&str] = &[
    "name",
    "data-dir",
    "config-file",
    "listen-client-urls",
    "listen-peer-urls",
    "advertise-client-urls",
    "initial-advertise-peer-urls",
    "initial-cluster",
    "initial-cluster-state",
    "client-cert-auth",
    "trusted-ca-file",
    "cert-file",
    "key-file",
    "peer-client-cert-auth",
    "peer-trusted-ca-file",
    "peer-cert-file",
    "peer-key-file",
    "force-new-cluster",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Etcd {
    pub data_dir: String,
    pub extra_args: Arguments,
    pub external: Option<External>,
}

/// Its key is among the `Confidential` settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct External {
    pub endpoints: Vec<String>,
    pub ca: Option<String>,
    pub cert: Option<String>,
}

impl Default for Etcd {
    fn default() -> Self {
        Self {
            data_dir: "/var/lib/etcd".into(),
            extra_args: arguments::of([
                ("listen-metrics-urls", "http://127.0.0.1:2381"),
                ("snapshot-count", "10000"),
            ]),
            external: None,
        }
    }
}

pub(super) fn resolve(
    spec: &spec::Etcd,
    applied: Option<&Etcd>,
    hosts: &[Host],
    problems: &mut Problems,
) -> Etcd {
    let mut etcd = Etcd::default();
    if let Some(folder) = spec.data_dir.as_ref().or(applied.map(|it| &it.data_dir)) {
        problems.check_path("etcd.dataDir", folder);
        etcd.data_dir = folder.trim_end_matches('/').into();
        // The folder is given to etcd's user, and a reset empties it.
        if [
            "/var", "/var/lib", "/etc", "/usr", "/home", "/root", "/opt", "/srv", "/mnt", "/tmp",
        ]
        .contains(&etcd.data_dir.as_str())
        {
            problems.add(
                "etcd.dataDir",
                format!("etcd cannot have all of {folder}"),
                "give it a folder of its own",
            );
        }
    }
    if let Some(quota) = &spec.quota {
        match checks::quantity(quota).filter(|bytes| *bytes >= 1e8) {
            Some(bytes) => etcd
                .extra_args
                .extend(arguments::of([("quota-backend-bytes", bytes as u64)])),
            None => problems.add(
                "etcd.quota",
                format!("etcd's quota cannot be `{quota}`"),
                "give at least `100M`, such as `8Gi`",
            ),
        }
    }
    let given = arguments::resolve(&spec.extra_args, "etcd", MANAGED, problems);
    etcd.extra_args.extend(given);

    let members = hosts.iter().filter(|host| host.roles.etcd).count();
    match &spec.external {
        Some(given) => {
            if members > 0 {
                problems.add(
                    "etcd.external",
                    "etcd is external, but the group `etcd` has hosts",
                    "remove one of the two",
                );
            }
            if spec.data_dir.is_some() || spec.quota.is_some() || !spec.extra_args.is_empty() {
                problems.add(
                    "etcd",
                    "kspray cannot change the settings of an external etcd",
                    "keep only `external`",
                );
            }
            etcd.external = Some(external(given, problems));
        }
        None if members > 0 && members % 2 == 0 => warnings::warn(
            Error::new(format!(
                "{members} etcd members survive no more failures than {}",
                members - 1
            ))
            .hint("put an odd number of hosts in the group `etcd`"),
        ),
        None => {}
    }
    etcd
}

fn external(spec: &spec::ExternalEtcd, problems: &mut Problems) -> External {
    problems.require("etcd.external.endpoints", &spec.endpoints.concat());
    for (index, endpoint) in spec.endpoints.iter().enumerate() {
        problems.web_address(&format!("etcd.external.endpoints.{index}"), endpoint);
    }
    for (field, pem) in [
        ("etcd.external.ca", &spec.ca),
        ("etcd.external.cert", &spec.cert),
    ] {
        pem.iter()
            .for_each(|pem| problems.check_certificates(field, pem));
    }
    if spec.cert.is_some() != spec.key.is_some() || (spec.cert.is_some() && spec.ca.is_none()) {
        problems.add(
            "etcd.external",
            "a login to etcd needs `ca`, `cert` and `key`",
            "give all three",
        );
    }
    External {
        endpoints: spec.endpoints.clone(),
        ca: spec.ca.clone(),
        cert: spec.cert.clone(),
    }
}
