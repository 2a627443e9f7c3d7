//! `cluster_adopt`: make kspray's state from a running cluster that kubeadm or Kubespray built.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use tokio::sync::Mutex;

use crate::kit::Kit;
use crate::pki::Pki;
use crate::resolve::{self, Cluster};
use crate::script::{self, values};
use crate::spec::Document;
use crate::state::{Applied, Record, Unfinished};
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_data::vault::Keyring;
use kspray_data::{json, yaml};

const PLAYBOOK: &str = "adopt";
const ETCD_DATA: &str = "/var/lib/etcd";

/// Each host's files, as adopt.sh names them.
pub type Findings = BTreeMap<String, HashMap<String, Vec<u8>>>;

options! {
    /// Reads a host's part of another tool's cluster.
    pub struct ClusterAdopt {
        /// Prints the host's findings as a gzipped tar. Without it, once all hosts are read: check them,
        /// let `cluster_resolve` take the cluster, and return the `plan`.
        script: Option<String>,
    }
}

impl SharedModule for ClusterAdopt {
    const ABOUT: About = About::new("kspray.cluster.cluster_adopt", "");
    type State = (Arc<Kit>, Mutex<Findings>);

    async fn run(&self, (kit, findings): &Self::State, context: &Context) -> Result<Outcome> {
        let is_unfinished = |record: &Record| record.applied.unfinished.is_some();
        let known = kit.state.lock().await.saved.as_ref().map(is_unfinished);
        if known == Some(false)
            && kit
                .surveys
                .lock()
                .await
                .get(&*context.host)
                .is_some_and(|survey| survey.cluster_id.is_none() && !survey.traces.is_empty())
        {
            return Err(Error::new(
                "this inventory's folder already holds a cluster, and this host is of another",
            )
            .hint("give each cluster's inventory a folder of its own"));
        }
        if let Some(is_unfinished) = known {
            let plan = Vec::from_iter(is_unfinished.then_some("This goes on with the adoption."));
            return Ok(Outcome::unchanged(map! { "plan" => plan }));
        }
        if let Some(script) = &self.script {
            let files = script::pull(context, "cannot read the cluster", script).await?;
            findings
                .lock()
                .await
                .insert(context.host.to_string(), files);
            return Ok(Outcome::default());
        }
        super::require_all_hosts(kit, PLAYBOOK).await?;
        let findings = findings.lock().await;
        let keepers = kit.hosts.iter().filter(|host| host.roles.uses_etcd());
        let found = Found {
            findings: &findings,
            keepers: keepers.map(|host| host.name.as_str()).collect(),
        };
        let config = found
            .anywhere("kubeadm.yaml")
            .attempt(|| "no control-plane host runs an API server that kubeadm set up")?;
        let config = yaml::parse_data(&config)?;
        let pki = Pki::inherit(|name| found.anywhere(name))?;

        let mut state = kit.state.lock().await;
        let surveys = kit.surveys.lock().await;
        let mut running = resolve::cluster(&found.spec(&config)?, &kit.hosts, &surveys, None)
            .attempt(|| "kspray cannot run this cluster")?;
        running.settings.hardening = Default::default();
        let cluster = resolve::on_other_hosts(&kit.document, &kit.hosts, &surveys, &running)?;
        found.check_hosts(&cluster)?;

        let plan = plan(&cluster, &config);
        state.pki = Some(pki);
        state.applied = Some(Applied {
            revision: 0,
            serial: 0,
            unfinished: Some(Unfinished::new(PLAYBOOK, &cluster)),
            cluster,
        });
        Ok(Outcome::unchanged(map! { "plan" => plan }))
    }
}

struct Found<'a> {
    findings: &'a Findings,
    /// The hosts whose word on the whole cluster counts.
    keepers: Vec<&'a str>,
}

impl Found<'_> {
    fn on(&self, host: &str, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(self.findings.get(host)?.get(name)?).into_owned())
    }

    fn anywhere(&self, name: &str) -> Option<String> {
        self.keepers.iter().find_map(|host| self.on(host, name))
    }

    /// What the cluster is, as a spec. Its pod network stays its own.
    fn spec(&self, config: &Value) -> Result<Document> {
        let networking = |name| Some(config.get("networking")?.get(name)?.to_string());
        let ranges = |name| {
            let list = networking(name).unwrap_or_default();
            let ranges = list.split(',').filter(|range| !range.is_empty());
            ranges.map(String::from).collect_vec()
        };
        let arguments: HashMap<_, _> = extra_arguments(config, "controllerManager")
            .into_iter()
            .collect();
        let prefix = |range: &str| {
            let size = |name: &str| arguments.get(name)?.parse::<u8>().ok();
            let family = if range.contains(':') { "ipv6" } else { "ipv4" };
            size(&format!("node-cidr-mask-size-{family}")).or(size("node-cidr-mask-size"))
        };
        let member = self
            .anywhere("member")
            .attempt(|| "no host of the group `etcd` runs etcd")?;
        Document::new(
            json::to_value(&json!({
                "apiVersion": "kspray/v1",
                "metadata": {"name": config.get("clusterName").map(Value::to_string)},
                "versions": {"kubernetes": config.get("kubernetesVersion").map(Value::to_string), "etcd": values(&member, "version").next()},
                "apiServer": {"port": self.anywhere("port").and_then(|port| port.trim().parse::<u16>().ok())},
                "networking": {
                    "networkType": "none",
                    "dnsDomain": networking("dnsDomain"),
                    "serviceNetwork": ranges("serviceSubnet"),
                    "clusterNetwork": ranges("podSubnet").iter().map(|range| json!({"cidr": range, "hostPrefix": prefix(range)})).collect_vec(),
                },
            }))?,
            &Keyring::default(),
        )
    }

    /// The inventory must describe the cluster as it is.
    fn check_hosts(&self, cluster: &Cluster) -> Result<()> {
        let listed = self.anywhere("nodes").unwrap_or_default();
        let mut listed: BTreeMap<_, _> = listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .collect();
        let mut problems = Vec::new();
        for (host, node) in &cluster.nodes {
            let mut refuse = |fault: String, hint: &str| {
                problems.push(Error::new(format!("`{host}` {fault}")).hint(hint))
            };
            if node.roles.runs_kubelet() {
                let address = node.address.to_string();
                let kubelet = self.on(host, "kubelet.yaml").unwrap_or_default();
                match listed.remove(node.name.as_str()) {
                    None => refuse(
                        "is not a node of the cluster".into(),
                        "name each host as its node is named, and add new hosts afterwards",
                    ),
                    Some(traits) if !traits.starts_with("containerd:") => refuse(
                        "does not run containerd".into(),
                        "move it to containerd first",
                    ),
                    Some(traits) if !traits.split(' ').contains(&address.as_str()) => refuse(
                        format!("is not known to the cluster as {address}"),
                        "give its node's address in its variable `ip`",
                    ),
                    Some(_) if kubelet.contains("cgroupDriver: cgroupfs") => refuse(
                        "uses the cgroupfs driver".into(),
                        "move it to the systemd driver first",
                    ),
                    Some(_) => {}
                }
            }
            if node.roles.control_plane != self.on(host, "kubeadm.yaml").is_some() {
                refuse(
                    "is in the wrong groups".into(),
                    "`kube_control_plane` must hold just the hosts that run an API server",
                );
            }
            let peer = format!("https://{}", SocketAddr::new(node.address, 2380));
            match self.on(host, "member") {
                member if member.is_some() != node.roles.etcd => refuse(
                    "is in the wrong groups".into(),
                    "`etcd` must hold just the hosts that run etcd",
                ),
                Some(member) if !values(&member, "data").contains(&ETCD_DATA) => refuse(
                    format!("keeps etcd's data outside {ETCD_DATA}"),
                    "move it there first",
                ),
                Some(member) if !values(&member, "peer").contains(&peer.as_str()) => refuse(
                    format!("is not known to etcd as {peer}"),
                    "give its member's address in its variable `ip`",
                ),
                _ => {}
            }
        }
        problems.extend(listed.keys().map(|name| {
            Error::new(format!("the node `{name}` is not in the inventory"))
                .hint("add it, or delete the node")
        }));
        Error::all(problems)
    }
}

/// kubeadm's v1beta3 has a map, and v1beta4 a list.
fn extra_arguments(config: &Value, component: &str) -> Vec<(String, String)> {
    let field = |entry: &Value, name| entry.get(name).map(Value::to_string);
    match config.get(component).and_then(|it| it.get("extraArgs")) {
        Some(Value::Map(map)) => map
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        Some(Value::List(list)) => list
            .iter()
            .filter_map(|entry| field(entry, "name").zip(field(entry, "value")))
            .collect(),
        _ => Vec::new(),
    }
}

fn plan(cluster: &Cluster, config: &Value) -> Vec<String> {
    let (name, versions) = (&cluster.settings.identity.name, &cluster.settings.versions);
    let mut plan = vec![
        format!("This takes over `{name}` (Kubernetes {}, etcd {}) on {}.", versions.kubernetes, versions.etcd, cluster.nodes.keys().join(", ")),
        "Kept: the authorities, the service-account key, the API's names, etcd's data, the pod network and running pods.".into(),
        "Replaced: all other certificates; containerd, the kubelet and their settings; the control plane's manifests; CoreDNS and kube-proxy's settings.".into(),
        "etcd moves to kspray's service, one member at a time.".into(),
    ];
    for component in ["apiServer", "controllerManager", "scheduler"] {
        let names = extra_arguments(config, component)
            .into_iter()
            .map(|(name, _)| format!("--{name}"))
            .join(" ");
        if !names.is_empty() {
            plan.push(format!(
                "Kept only if the spec sets them, of {component}: {names}"
            ));
        }
    }
    plan
}
