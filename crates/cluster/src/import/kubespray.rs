//! Kubespray's variables: carried over by the import, and refused by a run that would ignore them.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::Draft;
use crate::hosts::{self, Host};
use crate::spec::Document;
use kspray_data::error::Attempt;
use kspray_data::{Error, Map, Place, Result, Value, warnings, yaml};
use kspray_project::inventory::Inventory;
use kspray_template::{Scope, Templar};

/// Turns a value into its field's, or into nothing if the spec cannot say it.
type Convert = fn(&Value) -> Option<Json>;

const SAME: Convert = |value| Some(json!(value));
const TEXT: Convert = |value| Some(value.to_string().into());
const SWITCH: Convert = |value| value.to_bool().map(Json::from);
const NUMBER: Convert = |value| value.to_int().map(Json::from);
const VERSION: Convert = |value| Some(value.to_string().trim_start_matches('v').into());

fn among(value: &Value, pairs: &[(&str, Json)]) -> Option<Json> {
    pairs
        .iter()
        .find(|(theirs, _)| value.as_str() == Some(theirs))
        .map(|(_, ours)| ours.clone())
}

/// `*` is the group whose variables have it. An index is that of the address family.
#[rustfmt::skip]
const FIELDS: &[(&str, &str, Convert)] = &[
    ("kube_version", "versions.kubernetes", VERSION),
    ("etcd_version", "versions.etcd", VERSION),
    ("containerd_version", "versions.containerd", VERSION),
    ("runc_version", "versions.runc", VERSION),
    ("cni_version", "versions.cniPlugins", VERSION),
    ("docker_version", "versions.docker", VERSION),
    ("kube_network_plugin", "networking.networkType", |value| among(value, &[("flannel", json!("flannel")), ("calico", json!("calico")), ("cilium", json!("cilium")), ("cni", json!("none")), ("none", json!("none"))])),
    ("kube_pods_subnet", "networking.clusterNetwork.0.cidr", TEXT),
    ("kube_network_node_prefix", "networking.clusterNetwork.0.hostPrefix", NUMBER),
    ("kube_service_addresses", "networking.serviceNetwork.0", TEXT),
    ("kube_pods_subnet_ipv6", "networking.clusterNetwork.1.cidr", TEXT),
    ("kube_network_node_prefix_ipv6", "networking.clusterNetwork.1.hostPrefix", NUMBER),
    ("kube_service_addresses_ipv6", "networking.serviceNetwork.1", TEXT),
    ("cluster_name", "networking.dnsDomain", TEXT),
    ("dns_domain", "networking.dnsDomain", TEXT),
    ("calico_version", "networking.calico.version", VERSION),
    ("cilium_version", "networking.cilium.version", VERSION),
    ("kube_proxy_mode", "networking.kubeProxy.mode", TEXT),
    ("kube_proxy_remove", "networking.kubeProxy.enabled", |value| value.to_bool().map(|remove| json!(!remove))),
    ("dns_mode", "networking.coreDNS.enabled", |value| among(value, &[("coredns", json!(true)), ("none", json!(false))])),
    ("upstream_dns_servers", "networking.coreDNS.upstreams", SAME),
    ("resolvconf_mode", "networking.hostResolver.enabled", |value| among(value, &[("host_resolvconf", json!(true)), ("none", json!(false))])),
    ("kube_apiserver_port", "apiServer.port", NUMBER),
    ("loadbalancer_apiserver", "apiServer.endpoint", |value| Some(json!(value.get("address").into_iter().chain(value.get("port")).join(":")))),
    ("supplementary_addresses_in_ssl_keys", "apiServer.certSANs", SAME),
    ("kube_encrypt_secret_data", "apiServer.encryptSecrets", SWITCH),
    ("kubernetes_audit", "apiServer.audit.enabled", SWITCH),
    ("kube_oidc_url", "apiServer.oidc.issuerURL", TEXT),
    ("kube_oidc_client_id", "apiServer.oidc.clientID", TEXT),
    ("kube_oidc_username_claim", "apiServer.oidc.usernameClaim", TEXT),
    ("kube_oidc_username_prefix", "apiServer.oidc.usernamePrefix", TEXT),
    ("kube_oidc_groups_claim", "apiServer.oidc.groupsClaim", TEXT),
    ("kube_oidc_groups_prefix", "apiServer.oidc.groupsPrefix", TEXT),
    ("kube_kubeadm_apiserver_extra_args", "apiServer.extraArgs", SAME),
    ("kube_kubeadm_controller_extra_args", "controllerManager.extraArgs", SAME),
    ("kube_kubeadm_scheduler_extra_args", "scheduler.extraArgs", SAME),
    ("apiserver_extra_volumes", "apiServer.extraVolumes", SAME),
    ("controller_manager_extra_volumes", "controllerManager.extraVolumes", SAME),
    ("scheduler_extra_volumes", "scheduler.extraVolumes", SAME),
    ("etcd_data_dir", "etcd.dataDir", TEXT),
    ("etcd_quota_backend_bytes", "etcd.quota", TEXT),
    ("container_manager", "containerRuntime", |value| among(value, &[("containerd", json!("containerd")), ("docker", json!("docker"))])),
    ("containerd_debug_level", "containerd.logLevel", TEXT),
    ("external_cloud_provider", "platform", |value| among(value, &[("openstack", json!({"openstack": {}}))])),
    ("http_proxy", "proxy.httpProxy", TEXT),
    ("https_proxy", "proxy.httpsProxy", TEXT),
    ("no_proxy", "proxy.noProxy", SAME),
    ("additional_no_proxy", "proxy.noProxy", SAME),
    ("containerd_registries_mirrors", "imageContentSources", |value| value.as_list()?.iter().map(|entry| {
        let mirrors: Vec<_> = entry.get("mirrors")?.as_list()?.iter().filter_map(|mirror| mirror.get("host")).collect();
        Some(json!({"source": entry.get("prefix")?, "mirrors": mirrors}))
    }).collect()),
    ("containerd_registry_auth", "registryLogins", SAME),
    ("node_labels", "nodeGroups.*.labels", SAME),
    ("node_taints", "nodeGroups.*.taints", SAME),
    ("kubelet_max_pods", "nodeGroups.*.kubelet.maxPods", NUMBER),
    ("eviction_hard", "nodeGroups.*.kubelet.evictionHard", SAME),
    ("kube_cpu_reserved", "nodeGroups.*.kubelet.kubeReserved.cpu", TEXT),
    ("kube_memory_reserved", "nodeGroups.*.kubelet.kubeReserved.memory", TEXT),
    ("system_cpu_reserved", "nodeGroups.*.kubelet.systemReserved.cpu", TEXT),
    ("system_memory_reserved", "nodeGroups.*.kubelet.systemReserved.memory", TEXT),
];
const STACKS: [&str; 3] = ["ipv4_stack", "ipv6_stack", "enable_dual_stack_networks"];
/// The names that only Kubespray would use start so.
const PREFIXES: [&str; 14] = [
    "kube_",
    "kubelet_",
    "kubeadm_",
    "etcd_",
    "calico_",
    "cilium_",
    "flannel_",
    "containerd_",
    "coredns_",
    "metallb_",
    "nodelocaldns_",
    "helm_",
    "cert_manager_",
    "metrics_server_",
];
/// Any playbook may have these for its own ends.
const COMMON: [&str; 6] = [
    "cluster_name",
    "dns_domain",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "docker_version",
];

fn is_blank(value: &Value) -> bool {
    !value.is_truthy() && *value != Value::Bool(false)
}

fn is_on(scope: &Scope, name: &str) -> Option<bool> {
    scope.variable(name).ok()??.to_bool()
}

/// Whether Kubespray would use IPv4, and IPv6.
fn stacks(scope: &Scope) -> [bool; 2] {
    [
        is_on(scope, STACKS[0]).unwrap_or(true),
        is_on(scope, STACKS[1])
            .or(is_on(scope, STACKS[2]))
            .unwrap_or(false),
    ]
}

/// The field at its place among the address families in use, if its own is one.
fn placed(field: &str, [ipv4, ipv6]: [bool; 2]) -> Option<String> {
    let is_used = (ipv4 || !field.contains(".0")) && (ipv6 || !field.contains(".1"));
    is_used.then(|| {
        if ipv4 {
            field.to_owned()
        } else {
            field.replace(".1", ".0")
        }
    })
}

/// Each group's variables, the wider groups first.
fn read_groups(folder: &Path, templar: &Templar) -> Result<IndexMap<String, Map>> {
    let mut groups = IndexMap::<_, Map>::from_iter(
        ["all", "k8s_cluster"].map(|name| (name.to_owned(), Map::new())),
    );
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
    {
        let path = entry.map_err(std::io::Error::from)?.into_path();
        let is_hidden = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with('.'));
        if !path.is_file()
            || is_hidden
            || path
                .extension()
                .is_some_and(|suffix| !["yml", "yaml", "json"].map(Some).contains(&suffix.to_str()))
        {
            continue;
        }
        let top = path
            .strip_prefix(folder)
            .ok()
            .and_then(|rest| Path::new(rest.iter().next()?).file_stem())
            .unwrap_or_default();
        let group = match &*top.to_string_lossy() {
            "k8s-cluster" => "k8s_cluster".into(),
            "kube-node" => "kube_node".into(),
            "kube-master" => "kube_control_plane".into(),
            other => other.to_owned(),
        };
        let variables = groups.entry(group).or_default();
        if let Value::Map(more) = yaml::load(&path, templar.keyring())? {
            variables.merge(&more);
        }
    }
    Ok(groups)
}

pub(super) fn import(folder: &Path, templar: &Templar) -> Result<Draft> {
    let groups = read_groups(folder, templar)?;
    let mut all = Map::new();
    groups.values().for_each(|variables| all.merge(variables));
    let scope = templar.scope(Arc::new(all));
    let (mut draft, stacks) = (Draft::default(), stacks(&scope));

    // Kubespray's own defaults differ from ours, so they are written out.
    let used = |pair: [Json; 2]| {
        let each = pair.into_iter().zip(stacks);
        Vec::from_iter(each.filter_map(|(entry, is_used)| is_used.then_some(entry)))
    };
    draft.set("networking.networkType", "calico");
    let pods = [
        json!({"cidr": "10.233.64.0/18", "hostPrefix": 24}),
        json!({"cidr": "fd85:ee78:d8a6:8607::1:0/112", "hostPrefix": 120}),
    ];
    draft.set("networking.clusterNetwork", used(pods));
    let services = ["10.233.0.0/18", "fd85:ee78:d8a6:8607::1000/116"].map(Json::from);
    draft.set("networking.serviceNetwork", used(services));

    for (group, variables) in &groups {
        for (name, written) in variables
            .iter()
            .map(|(name, written)| (name.to_string(), written))
            .filter(|(name, _)| !STACKS.contains(&name.as_str()))
        {
            let place = variables.place_of(&name);
            let Some((_, field, convert)) = FIELDS.iter().find(|(known, ..)| *known == name) else {
                // What is switched off needs no carrying.
                if written.is_truthy() {
                    draft.remark(place, format!("`{name}` was not carried over"));
                }
                continue;
            };
            let Some(field) = placed(&field.replace('*', group), stacks) else {
                continue;
            };
            let value = match written {
                Value::Encrypted(_) => Err(Error::new("it is a vault value")),
                _ => scope.resolve(written),
            };
            let converted = match value {
                Ok(value) if is_blank(&value) => continue,
                Ok(value) => convert(&value).attempt(|| format!("`{field}` cannot be {value}")),
                Err(error) => Err(error),
            };
            let pointer = format!("/{}", field.replace('.', "/"));
            match (converted, draft.spec.pointer_mut(&pointer)) {
                (Ok(json), Some(known)) => *known = json,
                (Ok(json), None) => draft.set(&field, json),
                (Err(why), _) => {
                    draft.remark(place, format!("`{name}` was not carried over: {why}"))
                }
            }
        }
    }
    if draft.spec["containerRuntime"] != "docker"
        && let Some(Json::Object(versions)) = draft.spec.get_mut("versions")
    {
        versions.shift_remove("docker");
    }
    Ok(draft)
}

/// Refuses each variable whose value the spec does not have too.
pub fn check(
    inventory: &Arc<Inventory>,
    hosts: &[Host],
    templar: &Templar,
    extra_vars: &Map,
    document: &Document,
) -> Vec<Error> {
    // Each definition is looked at once, for the first host that has it.
    let mut found = IndexMap::<(String, String), (Option<Place>, _)>::new();
    let mut seen = std::collections::HashMap::new();
    for id in hosts.iter().filter_map(|host| inventory.find(&host.name)) {
        let layers = inventory
            .layers(id)
            .into_iter()
            .filter(|layer| {
                seen.insert(
                    std::ptr::from_ref(layer.variables.entries()),
                    layer.variables.clone(),
                )
                .is_none()
            })
            .map(|layer| layer.variables);
        for variables in layers
            .collect_vec()
            .iter()
            .chain(Some(extra_vars).filter(|_| found.is_empty()))
        {
            for name in variables.names().filter(|name| {
                PREFIXES.iter().any(|start| name.starts_with(start))
                    || FIELDS.iter().any(|(known, ..)| known == name)
            }) {
                let place = variables.place_of(name);
                found
                    .entry((name.into(), format!("{place:?}")))
                    .or_insert((place, id));
            }
        }
    }
    let (mut problems, mut unused) = (Vec::new(), Vec::new());
    for ((name, _), (place, id)) in found {
        let scope = hosts::scope(inventory, id, templar, extra_vars);
        let value = scope.variable(&name).ok().flatten();
        let Some((_, field, convert)) = FIELDS.iter().find(|(known, ..)| *known == name) else {
            unused.extend(value.is_none_or(|value| value.is_truthy()).then_some(name));
            continue;
        };
        let Some(field) = placed(field, stacks(&scope)) else {
            continue;
        };
        let is_in_spec = |json: Json| agrees(&document.given, &field, &json);
        if value.is_some_and(|value| is_blank(&value) || convert(&value).is_some_and(is_in_spec)) {
            continue;
        }
        let field = field.replace('*', "GROUP");
        let error = Error::parse(format!(
            "`{name}` is a Kubespray variable, which kspray does not read"
        ))
        .at(place);
        let error = error.hint(format!("put its value in `{field}` of cluster.yaml, or remove it; `kspray cluster import` carries all of them over"));
        if COMMON.contains(&name.as_str()) {
            warnings::warn(error)
        } else {
            problems.push(error)
        }
    }
    if !unused.is_empty() {
        warnings::warn(Error::new(format!(
            "kspray does not read these Kubespray variables: {}",
            unused.iter().unique().join(", ")
        )));
    }
    problems
}

fn agrees(given: &Json, field: &str, wanted: &Json) -> bool {
    match field.split_once('.').unwrap_or((field, "")) {
        ("", _) => contains(given, wanted),
        ("*", rest) => given
            .as_object()
            .is_some_and(|groups| groups.values().any(|group| agrees(group, rest, wanted))),
        (name, rest) => name
            .parse()
            .map_or(given.get(name), |index: usize| given.get(index))
            .is_some_and(|inner| agrees(inner, rest, wanted)),
    }
}

/// The spec reads numbers as text, and one entry as a list.
fn contains(given: &Json, wanted: &Json) -> bool {
    let text = |json: &Json| {
        json.as_str().map_or_else(
            || json.to_string(),
            |text| text.trim_start_matches('v').to_owned(),
        )
    };
    match (given, wanted) {
        (_, Json::Object(fields)) => fields
            .iter()
            .all(|(name, wanted)| given.get(name).is_some_and(|given| contains(given, wanted))),
        (_, Json::Array(items)) => items.iter().all(|wanted| contains(given, wanted)),
        (Json::Array(items), _) => items.iter().any(|given| contains(given, wanted)),
        _ => text(given) == text(wanted),
    }
}
