//! Values of `extraArgs` that would break a cluster or give it away are refused. Those that weaken it get a warning.

use indexmap::IndexMap;

use super::arguments::{Arguments, flag_name, is_off, items};
use super::control_plane::{ADMISSION, Component};
use super::{Problems, Settings};
use crate::hosts::Host;
use crate::spec::Spec;

/// What kubeadm mounts in the API server's and the controller manager's pods.
const MOUNTED: [&str; 7] = [
    "/etc/kubernetes/pki",
    "/etc/kubernetes/controller-manager.conf",
    "/etc/kubernetes/scheduler.conf",
    "/etc/ssl/certs",
    "/etc/pki",
    "/usr/share/ca-certificates",
    "/usr/local/share/ca-certificates",
];

enum Harm {
    Refused(&'static str),
    Weakens(&'static str),
}
use Harm::{Refused, Weakens};

type Judge<'a> = &'a dyn Fn(&str, &str) -> Option<Harm>;

pub(super) fn check(
    settings: &Settings,
    applied: Option<&Settings>,
    hosts: &[Host],
    problems: &mut Problems,
) {
    let spec: &Spec = &problems.document.spec;
    let parts = &settings.control_plane;
    let api = &parts.api_server.component;
    let control_planes = hosts.iter().filter(|host| host.roles.control_plane);
    let is_replicated = control_planes.count() > 1;
    let mut judge = |section: &str, given: &IndexMap<String, String>, harm: Judge| {
        for (written, value) in given {
            let (field, name) = (format!("{section}.extraArgs.{written}"), flag_name(written));
            let flag = format!("`{name}: {value}` in `{section}.extraArgs`");
            match harm(&name, value) {
                Some(Refused(why)) => {
                    problems.add(&field, format!("{flag} {why}"), "change or remove it")
                }
                Some(Weakens(why)) => problems.warn(
                    &field,
                    format!("{flag} {why}"),
                    "remove it, unless that is what you want",
                ),
                None => {}
            }
        }
    };
    judge(
        "apiServer",
        &spec.api_server.component.extra_args,
        &|name, value| {
            api_server(name, value, &api.extra_args).or_else(|| unmounted(name, value, api))
        },
    );
    for (section, given, component) in [
        (
            "controllerManager",
            &spec.controller_manager,
            &parts.controller_manager,
        ),
        ("scheduler", &spec.scheduler, &parts.scheduler),
    ] {
        judge(section, &given.extra_args, &|name, value| {
            controller(name, value, is_replicated).or_else(|| unmounted(name, value, component))
        });
    }
    judge("etcd", &spec.etcd.extra_args, &etcd);
    for (group, given) in &spec.node_groups {
        let section = format!("nodeGroups.{group}.kubelet");
        judge(&section, &given.kubelet.extra_args, &kubelet);
    }

    let prefix = |settings: &Settings| {
        let api = &settings.control_plane.api_server.component;
        let given = api.extra_args.get("etcd-prefix");
        given.map_or("/registry".to_owned(), String::clone)
    };
    if let Some(before) = applied
        .map(prefix)
        .filter(|before| *before != prefix(settings))
    {
        problems.add(
            "apiServer.extraArgs.etcd-prefix",
            "with another `etcd-prefix`, the cluster would lose sight of all its objects",
            format!("set it back to {before}"),
        );
    }
}

fn has_any(list: &str, wanted: &[&str]) -> bool {
    items(list).any(|item| wanted.contains(&item))
}

fn api_server(name: &str, value: &str, all: &Arguments) -> Option<Harm> {
    let is_set = |flag: &str| all.get(flag).is_some_and(|value| value != ADMISSION);
    Some(match name {
        "authorization-mode" if has_any(value, &["AlwaysAllow"]) => {
            Refused("lets every pod and user do anything")
        }
        "authorization-mode" if !has_any(value, &["Node"]) || !has_any(value, &["RBAC"]) => {
            Refused(
                "lacks `Node` or `RBAC`, through which the cluster's own parts have their rights",
            )
        }
        "authorization-config" => {
            Weakens("replaces the authorizers, so the file must list Node and RBAC")
        }
        "authentication-config" if all.keys().any(|flag| flag.starts_with("oidc-")) => {
            Refused("cannot stand beside OIDC settings, with which the API server would not start")
        }
        "enable-admission-plugins"
            if has_any(value, &["EventRateLimit", "ImagePolicyWebhook"])
                && !is_set("admission-control-config-file") =>
        {
            Refused("needs `admission-control-config-file`, or the API server does not start")
        }
        "enable-admission-plugins" if has_any(value, &["AlwaysDeny"]) => {
            Refused("lets nothing be written")
        }
        "admission-control" => {
            Refused("replaces all admission plugins; `enable-admission-plugins` adds to them")
        }
        "disable-admission-plugins" if has_any(value, &["NodeRestriction"]) => {
            Refused("lets any node change the others")
        }
        "disable-admission-plugins" if has_any(value, &["ServiceAccount"]) => {
            Refused("leaves the cluster's own pods without a login")
        }
        "disable-admission-plugins" => {
            Weakens("switches off checks that Kubernetes makes by default")
        }
        "allow-privileged" if is_off(value) => {
            Refused("keeps kube-proxy and the network's pods from running")
        }
        "token-auth-file" => Weakens("adds logins that never end"),
        "kubelet-preferred-address-types" if !has_any(value, &["InternalIP", "Hostname"]) => {
            Refused("leaves no address that the kubelets' certificates have")
        }
        _ => return None,
    })
}

/// The controller manager and the scheduler.
fn controller(name: &str, value: &str, is_replicated: bool) -> Option<Harm> {
    let signers = [
        "-csrsigning",
        "-csrapproving",
        "-certificatesigningrequest-signing-controller",
        "-certificatesigningrequest-approving-controller",
    ];
    Some(match name {
        "bind-address" if !["127.0.0.1", "0.0.0.0", "::"].contains(&value) => {
            Refused("leaves out 127.0.0.1, where its health is checked")
        }
        "leader-elect" if is_off(value) && is_replicated => {
            Refused("lets the control-plane hosts work against each other")
        }
        "use-service-account-credentials" if is_off(value) => {
            Refused("leaves the controllers without their rights")
        }
        "controllers" if has_any(value, &signers) => {
            Refused("stops the kubelets from renewing their certificates")
        }
        "authorization-always-allow-paths" => Weakens("opens those paths to anyone"),
        _ => return None,
    })
}

fn etcd(name: &str, value: &str) -> Option<Harm> {
    Some(match name {
        "unsafe-no-fsync" if !is_off(value) => Weakens("loses data when the power fails"),
        "strict-reconfig-check" if is_off(value) => {
            Weakens("lets a change of members end the quorum")
        }
        "listen-client-http-urls" if value.contains("http://") => {
            Refused("gives the cluster's data to anyone who connects")
        }
        _ => return None,
    })
}

fn kubelet(name: &str, value: &str) -> Option<Harm> {
    Some(match name {
        "authorization-mode" if value != "Webhook" => {
            Refused("lets every pod run commands in the node's others")
        }
        "anonymous-auth" if !is_off(value) => {
            Weakens("lets the kubelet take requests without a login")
        }
        "read-only-port" if value != "0" => {
            Weakens("shows the node's pods, with their environment, to anyone")
        }
        "healthz-port" if value != "10248" => {
            Refused("moves the port on which the kubelet's health is checked")
        }
        "healthz-bind-address" if !["127.0.0.1", "0.0.0.0", "::"].contains(&value) => {
            Refused("leaves out 127.0.0.1, where its health is checked")
        }
        "cert-dir" => Refused("moves the certificates that the kubelet renews"),
        "register-node" if is_off(value) => Refused("keeps the node from joining"),
        _ => return None,
    })
}

/// Only a warning, since an image of the user's own may have the file.
fn unmounted(name: &str, path: &str, component: &Component) -> Option<Harm> {
    let is_file = name == "config" || name.ends_with("-file") || name.ends_with("-config");
    let volumes = component.extra_volumes.iter();
    let mut mounts = volumes.map(|it| it.mount_path.as_str()).chain(MOUNTED);
    let is_mounted = mounts.any(|mount| std::path::Path::new(path).starts_with(mount));
    (is_file && path.starts_with('/') && !is_mounted).then_some(Weakens(
        "names a file that no volume of `extraVolumes` brings into the pod",
    ))
}

#[cfg(test)]
mod tests {
    use crate::resolve::tests::resolved;

    #[test]
    fn lists_keep_what_the_cluster_needs() {
        let cluster = resolved(
            "apiServer: {extraArgs: {enable_admission_plugins: 'AlwaysPullImages, NodeRestriction', requestheader-allowed-names: mine}}
controllerManager: {extraArgs: {controllers: '-ttl,-tokencleaner'}}",
            None,
        );
        let parts = cluster.unwrap().settings.control_plane;
        let api = parts.api_server.component.extra_args;
        assert_eq!(
            api["enable-admission-plugins"],
            "NodeRestriction,AlwaysPullImages"
        );
        assert_eq!(
            api["requestheader-allowed-names"],
            "front-proxy-client,mine"
        );
        assert_eq!(
            parts.controller_manager.extra_args["controllers"],
            "*,bootstrapsigner,-ttl,-tokencleaner"
        );
    }

    #[test]
    fn refuses_only_the_values_that_do_harm() {
        let running = resolved("", None).unwrap();
        for (section, name, harmful, harmless) in [
            (
                "apiServer",
                "authorization-mode",
                "Node,RBAC,AlwaysAllow",
                "Node,RBAC,Webhook",
            ),
            ("apiServer", "authorization-mode", "RBAC", "RBAC,Node"),
            (
                "apiServer",
                "enable-admission-plugins",
                "EventRateLimit",
                "AlwaysPullImages",
            ),
            (
                "apiServer",
                "disable-admission-plugins",
                "NodeRestriction",
                "DefaultStorageClass",
            ),
            ("apiServer", "allow-privileged", "False", "true"),
            ("apiServer", "etcd-prefix", "/other", "/registry"),
            (
                "controllerManager",
                "controllers",
                "*,-csrsigning",
                "*,-ttl",
            ),
            ("scheduler", "bind-address", "10.0.0.1", "0.0.0.0"),
            (
                "etcd",
                "listen-client-http-urls",
                "http://0.0.0.0:2382",
                "https://0.0.0.0:2382",
            ),
            ("kubelet", "authorization-mode", "AlwaysAllow", "Webhook"),
        ] {
            let with = |value| {
                let text = format!("{section}: {{extraArgs: {{{name}: '{value}'}}}}");
                let text = if section == "kubelet" {
                    format!("nodeGroups: {{all: {{{text}}}}}")
                } else {
                    text
                };
                resolved(&text, Some(&running))
            };
            let error = with(harmful).unwrap_err();
            assert!(
                error.message.contains(name) && error.place.is_some(),
                "{error}"
            );
            with(harmless).unwrap();
        }
    }
}
