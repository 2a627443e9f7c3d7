//! The API server, the controller manager and the scheduler: all their flags and volumes beyond kubeadm's.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::arguments::{self, Arguments};
use super::certificates::Certificates;
use super::hardening::{CIPHERS, Hardening};
use super::networking::{Family, Networking};
use super::{Problems, authentication};
use crate::hosts::is_dns_name;
use crate::spec::{self, PodSecurity, Spec};
use crate::version::Version;
use kspray_data::yaml;

pub(super) const ADMISSION: &str = "/etc/kubernetes/pki/admission.yaml";

const MANAGED_BY_API_SERVER: &[&str] = &[
    "advertise-address",
    "bind-address",
    "client-ca-file",
    "encryption-provider-config",
    "etcd-cafile",
    "etcd-certfile",
    "etcd-keyfile",
    "etcd-servers",
    "kubelet-certificate-authority",
    "kubelet-client-*",
    "proxy-client-*",
    "requestheader-client-ca-file",
    "secure-port",
    "service-account-key-file",
    "service-account-signing-key-file",
    "service-cluster-ip-range",
    "tls-cert-file",
    "tls-private-key-file",
];
const MANAGED_BY_CONTROLLER_MANAGER: &[&str] = &[
    "allocate-node-cidrs",
    "authentication-kubeconfig",
    "authorization-kubeconfig",
    "client-ca-file",
    "cluster-cidr",
    "cluster-signing-cert-file",
    "cluster-signing-key-file",
    "kubeconfig",
    "node-cidr-mask-size*",
    "requestheader-client-ca-file",
    "root-ca-file",
    "secure-port",
    "service-account-private-key-file",
    "service-cluster-ip-range",
];
const MANAGED_BY_SCHEDULER: &[&str] = &[
    "authentication-kubeconfig",
    "authorization-kubeconfig",
    "kubeconfig",
    "secure-port",
];
/// Lists that kubeadm fills, and would drop for the user's.
const MERGED: [(&str, &[&str]); 3] = [
    ("enable-admission-plugins", &["NodeRestriction"]),
    ("requestheader-allowed-names", &["front-proxy-client"]),
    ("controllers", &["*", "bootstrapsigner", "tokencleaner"]),
];
/// kubeadm's and ours. One of the same name would replace them.
const MANAGED_VOLUMES: &[&str] = &[
    "k8s-certs",
    "kubeconfig",
    "ca-certs",
    "audit-policy",
    "audit-log",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ControlPlane {
    pub api_server: ApiServer,
    pub controller_manager: Component,
    pub scheduler: Component,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Component {
    pub extra_args: Arguments,
    pub extra_volumes: Vec<Volume>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    pub host_path: String,
    pub mount_path: String,
    pub read_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiServer {
    #[serde(flatten)]
    pub component: Component,
    pub encrypt_secrets: bool,
    /// The user's, in place of ours.
    pub audit_policy: Option<String>,
    #[serde(rename = "oidcCA")]
    pub oidc_ca: Option<String>,
    /// The fields of its AuthenticationConfiguration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authentication: Option<serde_json::Value>,
}

impl ApiServer {
    pub fn takes_anonymous_requests(&self) -> bool {
        let given = self.component.extra_args.get("anonymous-auth");
        !given.is_some_and(|value| arguments::is_off(value))
    }

    /// Before 1.34, tracing takes the place of the etcd client's retries, even while it traces nothing.
    /// Reads then fail whenever etcd's leader restarts.
    pub(super) fn keep_retries(&mut self, kubernetes: Version) {
        const GATE: &str = "APIServerTracing";
        let arguments = &mut self.component.extra_args;
        if kubernetes.series() >= (1, 34) || arguments.contains_key("tracing-config-file") {
            return;
        }
        let gates = arguments.entry("feature-gates".into()).or_default();
        if !gates.contains(GATE) {
            let off = format!("{GATE}=false");
            let all = arguments::items(gates).chain([off.as_str()]).join(",");
            *gates = all;
        }
    }
}

pub(super) fn resolve(
    spec: &Spec,
    networking: &Networking,
    has_cloud: bool,
    certificates: Certificates,
    hardening: Hardening,
    applied: Option<&ControlPlane>,
    problems: &mut Problems,
) -> ControlPlane {
    let mut scheduler = Component::default();
    scheduler.set("profiling", false);
    let mut manager = scheduler.clone();
    for pods in &networking.cluster_network {
        let suffix = match Family::of(pods.cidr.addr()) {
            _ if networking.cluster_network.len() == 1 => "",
            Family::V4 => "-ipv4",
            Family::V6 => "-ipv6",
        };
        manager.set(&format!("node-cidr-mask-size{suffix}"), pods.host_prefix);
    }
    let signer = "/etc/kubernetes/pki/ca-signer.crt";
    manager.set("cluster-signing-cert-file", signer);
    let lifetime = format!("{}s", certificates.lifetime_seconds);
    manager.set("cluster-signing-duration", lifetime);
    // It makes a login for each of its controllers as it starts, which takes five seconds at the default rate.
    manager.set("kube-api-qps", 100);
    manager.set("kube-api-burst", 200);
    // The default is under /usr, which Flatcar cannot write.
    manager.set("flex-volume-plugin-dir", "/var/lib/kubelet/volumeplugins");
    if has_cloud {
        manager.set("cloud-provider", "external");
    }
    let applied = applied.map(|applied| &applied.api_server);
    ControlPlane {
        api_server: api_server(&spec.api_server, hardening, applied, problems),
        controller_manager: manager.with(
            &spec.controller_manager,
            "controllerManager",
            MANAGED_BY_CONTROLLER_MANAGER,
            problems,
        ),
        scheduler: scheduler.with(&spec.scheduler, "scheduler", MANAGED_BY_SCHEDULER, problems),
    }
}

fn api_server(
    spec: &spec::ApiServer,
    hardening: Hardening,
    applied: Option<&ApiServer>,
    problems: &mut Problems,
) -> ApiServer {
    let mut ours = Component::default();
    let authority = "/etc/kubernetes/pki/ca.crt";
    ours.set("kubelet-certificate-authority", authority);
    ours.set("profiling", false);
    // A server that is to stop fails its readiness check first, so the balancers leave it in time.
    ours.set("shutdown-delay-duration", "5s");
    ours.set("shutdown-send-retry-after", true);
    let encrypt_secrets = spec.encrypt_secrets.unwrap_or(true);
    if encrypt_secrets {
        let config = "/etc/kubernetes/pki/encryption.yaml";
        ours.set("encryption-provider-config", config);
    } else if applied.is_some_and(|applied| applied.encrypt_secrets) {
        problems.add(
            "apiServer.encryptSecrets",
            "a cluster that encrypts its Secrets cannot stop: it could no longer read them",
            "remove this line",
        );
    }
    if spec.audit.enabled != Some(false) {
        ours.set("audit-log-maxage", 30);
        ours.set("audit-log-maxbackup", 10);
        ours.set("audit-log-maxsize", 100);
        ours.set("audit-log-path", "/var/log/kubernetes/audit/audit.log");
        ours.set("audit-policy-file", "/etc/kubernetes/audit/policy.yaml");
        for (name, path, read_only) in [
            ("audit-policy", "/etc/kubernetes/audit", true),
            ("audit-log", "/var/log/kubernetes/audit", false),
        ] {
            ours.extra_volumes.push(Volume {
                name: name.into(),
                host_path: path.into(),
                mount_path: path.into(),
                read_only,
            });
        }
    }
    let is_policy = |text: &String| {
        yaml::parse_data(text)
            .is_ok_and(|policy| policy.get("kind").and_then(|kind| kind.as_str()) == Some("Policy"))
    };
    if !spec.audit.policy.iter().all(is_policy) {
        problems.add(
            "apiServer.audit.policy",
            "this is not an audit policy",
            "give a YAML document with `kind: Policy`",
        );
    }
    let (logins, authentication) = authentication::resolve(spec, hardening, problems);
    ours.extra_args.extend(logins);
    harden(&mut ours, spec, hardening, problems);
    ApiServer {
        component: ours.with(
            &spec.component,
            "apiServer",
            MANAGED_BY_API_SERVER,
            problems,
        ),
        encrypt_secrets,
        authentication,
        audit_policy: spec.audit.policy.clone(),
        oidc_ca: spec.oidc.as_ref().and_then(|oidc| oidc.ca.clone()),
    }
}

fn harden(ours: &mut Component, spec: &spec::ApiServer, hardening: Hardening, problems: &Problems) {
    let name = "admission-control-config-file";
    let has_level = hardening.pod_security != PodSecurity::Privileged;
    if has_level
        && (spec.component.extra_args.keys()).any(|given| arguments::flag_name(given) == name)
    {
        problems.warn(
            &format!("apiServer.extraArgs.{name}"),
            "this file takes the place of the one that sets `hardening.podSecurity`",
            "configure the plugin PodSecurity in it, and set `hardening.podSecurity: privileged`",
        );
    }
    if has_level {
        ours.set(name, ADMISSION);
    }
    if hardening.short_tokens {
        ours.set("service-account-extend-token-expiration", false);
    }
    if hardening.strong_ciphers {
        ours.set("tls-cipher-suites", CIPHERS.join(","));
    }
}

impl Component {
    fn set(&mut self, flag: &str, value: impl ToString) {
        self.extra_args.insert(flag.into(), value.to_string());
    }

    /// Puts the user's values on top.
    fn with(
        mut self,
        spec: &spec::Component,
        section: &str,
        managed: &[&str],
        problems: &mut Problems,
    ) -> Self {
        let given = arguments::resolve(&spec.extra_args, section, managed, problems);
        self.extra_args.extend(given);
        for (name, ours) in MERGED {
            if let Some(given) = self.extra_args.get_mut(name) {
                let theirs = || arguments::items(given);
                let kept = ours
                    .iter()
                    .copied()
                    .filter(|item| !theirs().any(|their| their.strip_prefix('-') == Some(item)));
                let merged = kept.chain(theirs()).unique().join(",");
                *given = merged;
            }
        }
        for (index, volume) in spec.extra_volumes.iter().enumerate() {
            let field = |name| format!("{section}.extraVolumes.{index}.{name}");
            let name = &volume.name;
            if problems.require(&field("name"), name) && (!is_dns_name(name) || name.contains('.'))
            {
                problems.add(
                    &field("name"),
                    format!("`{name}` cannot be the name of a volume"),
                    "use small letters, digits and `-`",
                );
            }
            let clashes = |it: &Volume| it.name == *name || it.mount_path == volume.mount_path;
            if MANAGED_VOLUMES.contains(&name.as_str()) || self.extra_volumes.iter().any(clashes) {
                problems.add(
                    &field("name"),
                    format!(
                        "`{section}` already has a volume with the name or the path of `{name}`"
                    ),
                    "choose another",
                );
            }
            for (name, path) in [
                ("hostPath", &volume.host_path),
                ("mountPath", &volume.mount_path),
            ] {
                if problems.require(&field(name), path) && !path.starts_with('/') {
                    problems.add(
                        &field(name),
                        format!("`{path}` is not an absolute path"),
                        "start it with `/`",
                    );
                }
            }
            if !volume.read_only.iter().chain(&volume.readonly).all_equal() {
                problems.add(
                    &field("readonly"),
                    "`readOnly` and `readonly` disagree",
                    "keep one",
                );
            }
            self.extra_volumes.push(Volume {
                name: name.clone(),
                host_path: volume.host_path.clone(),
                mount_path: volume.mount_path.clone(),
                read_only: volume.read_only.or(volume.readonly).unwrap_or(false),
            });
        }
        self
    }
}
