//! Labels, taints and kubelet settings, from the `nodeGroups` that a host is in.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::arguments::{self, Arguments};
use super::{Problems, checks};
use crate::hosts::{Host, is_dns_name};
use crate::spec::{self, Spec};

const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
const MANAGED: &[&str] = &[
    "bootstrap-kubeconfig",
    "client-ca-file",
    "cluster-dns",
    "cluster-domain",
    "config",
    "config-dir",
    "container-runtime-endpoint",
    "hostname-override",
    "kubeconfig",
    "node-ip",
    "pod-manifest-path",
    "rotate-certificates",
    "rotate-server-certificates",
    "tls-cert-file",
    "tls-private-key-file",
];
const RESOURCES: &[&str] = &["cpu", "memory", "ephemeral-storage", "pid"];
const SIGNALS: &[&str] = &[
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "containerfs.available",
    "containerfs.inodesFree",
    "pid.available",
];
/// The kubelet's own. It drops all of them when it is given any.
const EVICTION_HARD: [(&str, &str); 5] = [
    ("memory.available", "100Mi"),
    ("nodefs.available", "10%"),
    ("nodefs.inodesFree", "5%"),
    ("imagefs.available", "15%"),
    ("imagefs.inodesFree", "5%"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tuning {
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    /// Fields of a KubeletConfiguration.
    pub kubelet: serde_json::Map<String, Json>,
    pub kubelet_args: Arguments,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taint {
    pub key: String,
    #[serde(default)]
    pub value: String,
    pub effect: String,
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}:{}", self.key, self.value, self.effect)
    }
}

impl Tuning {
    /// `groups` are resolved, in the spec's order.
    pub fn of(host: &Host, groups: &indexmap::IndexMap<String, Tuning>) -> Self {
        let mut all = Self::default();
        if host.roles.control_plane {
            all.labels.insert(CONTROL_PLANE.into(), String::new());
            all.taints.extend((!host.roles.worker).then(|| Taint {
                key: CONTROL_PLANE.into(),
                value: String::new(),
                effect: "NoSchedule".into(),
            }));
        }
        for (_, group) in groups
            .iter()
            .filter(|(name, _)| host.roles.runs_kubelet() && host.groups.contains(name))
        {
            all.labels.extend(group.labels.clone());
            all.kubelet_args.extend(group.kubelet_args.clone());
            for taint in &group.taints {
                all.taints
                    .retain(|other| (&other.key, &other.effect) != (&taint.key, &taint.effect));
                all.taints.push(taint.clone());
            }
            for (name, value) in &group.kubelet {
                match (all.kubelet.get_mut(name), value) {
                    (Some(Json::Object(known)), Json::Object(more)) => known.extend(more.clone()),
                    _ => drop(all.kubelet.insert(name.clone(), value.clone())),
                }
            }
        }
        if let Some(Json::Object(given)) = all.kubelet.get_mut("evictionHard") {
            for (signal, threshold) in EVICTION_HARD {
                given.entry(signal).or_insert(threshold.into());
            }
        }
        all
    }
}

pub(super) fn resolve(spec: &Spec, problems: &mut Problems) -> indexmap::IndexMap<String, Tuning> {
    let each = spec.node_groups.iter().map(|(name, given)| {
        let tuning = group(given, &format!("nodeGroups.{name}"), problems);
        (name.clone(), tuning)
    });
    each.collect()
}

fn is_label_value(text: &str) -> bool {
    text.len() <= 63
        && text.trim_matches(['-', '_', '.']) == text
        && checks::is_made_of(text, "-_.")
}

fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').unwrap_or(("local", text));
    is_dns_name(prefix) && !name.is_empty() && is_label_value(name)
}

fn group(spec: &spec::NodeGroup, section: &str, problems: &mut Problems) -> Tuning {
    let mut tuning = Tuning {
        labels: spec.labels.clone().into_iter().collect(),
        ..Tuning::default()
    };
    for (key, value) in spec
        .labels
        .iter()
        .filter(|(key, value)| !is_label_key(key) || !is_label_value(value))
    {
        let hint = "write `[DOMAIN/]NAME: VALUE`, with up to 63 letters, digits and `-_.` in each of NAME and VALUE";
        problems.add(
            &format!("{section}.labels.{key}"),
            format!("`{key}: {value}` cannot be a label"),
            hint,
        );
    }
    for (index, text) in spec.taints.iter().enumerate() {
        match taint(text) {
            Some(taint) => tuning.taints.push(taint),
            None => problems.add(
                &format!("{section}.taints.{index}"),
                format!("`{text}` is not a taint"),
                "write `KEY[=VALUE]:EFFECT`, with NoSchedule, PreferNoSchedule or NoExecute",
            ),
        }
    }

    let (kubelet, section) = (&spec.kubelet, format!("{section}.kubelet"));
    tuning.kubelet_args = arguments::resolve(&kubelet.extra_args, &section, MANAGED, problems);
    match kubelet.max_pods {
        Some(0) => problems.add(
            &format!("{section}.maxPods"),
            "a node needs room for the cluster's own pods",
            "give a number above 0",
        ),
        most => tuning
            .kubelet
            .extend(most.map(|most| ("maxPods".into(), most.into()))),
    }
    let tables = [
        ("systemReserved", &kubelet.system_reserved, RESOURCES),
        ("kubeReserved", &kubelet.kube_reserved, RESOURCES),
        ("evictionHard", &kubelet.eviction_hard, SIGNALS),
        ("evictionSoft", &kubelet.eviction_soft, SIGNALS),
        (
            "evictionSoftGracePeriod",
            &kubelet.eviction_soft_grace_period,
            SIGNALS,
        ),
    ];
    for (name, table, known) in tables.into_iter().filter(|(_, table, _)| !table.is_empty()) {
        for (key, value) in table {
            let field = format!("{section}.{name}.{key}");
            let is_share = known == SIGNALS
                && value
                    .strip_suffix('%')
                    .and_then(|share| share.parse().ok())
                    .is_some_and(|share: f64| (0.0..=100.0).contains(&share));
            if !known.contains(&key.as_str()) {
                problems.add(
                    &field,
                    format!("`{name}` has no entry `{key}`"),
                    format!("choose from {}", known.join(", ")),
                );
            } else if name == "evictionSoftGracePeriod" {
                problems.check_duration(&field, value);
            } else if !is_share && checks::quantity(value).is_none() {
                problems.add(
                    &field,
                    format!("`{value}` is not a quantity"),
                    "write it like `500m`, `512Mi` or `2Gi`",
                );
            } else if name == "evictionSoft"
                && !kubelet.eviction_soft_grace_period.contains_key(key)
            {
                problems.add(
                    &field,
                    format!("the soft threshold of `{key}` has no grace period"),
                    "add one to `evictionSoftGracePeriod`",
                );
            }
        }
        tuning.kubelet.insert(name.into(), serde_json::json!(table));
    }
    tuning
}

fn taint(text: &str) -> Option<Taint> {
    let (pair, effect) = text.rsplit_once(':')?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let effect = ["NoSchedule", "PreferNoSchedule", "NoExecute"]
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(effect))?;
    (is_label_key(key) && is_label_value(value)).then(|| Taint {
        key: key.into(),
        value: value.into(),
        effect: effect.into(),
    })
}
