//! What the roles would write for the distributions, architectures, runtimes and clouds that the lab cannot run.
//!
//! The cluster test also gives each `addon_*` snapshot to a real API server.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::architecture::Architecture;
use super::artifacts::{Artifact, Machine};
use super::distribution::Distribution;
use super::resolve::tests::{document, site};
use super::resolve::{self, Cluster};
use super::survey::Survey;
use super::{cloud, variable};
use kspray_data::vault::Keyring;
use kspray_data::{Map, files, map};
use kspray_template::{Dialect, FileOptions, Templar};

const PROXY: &str = "proxy: {httpsProxy: 'http://proxy.example.com:3128', noProxy: 'mirror.example.com, .example.org'}\n";
const MIRROR: &str = "imageContentSources: [{source: docker.io, mirrors: [mirror.example.com]}]
registryLogins: [{registry: mirror.example.com, username: reader, password: open-sesame}]\n";
const DUAL_STACK: &str = "clusterNetwork: [{cidr: 10.244.0.0/16}, {cidr: 'fd00:244::/56'}]";

fn cluster(spec: &str, change: impl Fn(&mut Survey)) -> Cluster {
    let (hosts, mut surveys) = site();
    surveys.values_mut().for_each(change);
    resolve::cluster(&document(spec).unwrap(), &hosts, &surveys, None).unwrap()
}

/// `template` is `ROLE/NAME`, for the host `a`.
fn render(cluster: &Cluster, template: &str) -> String {
    super::mount();
    let variable = variable::build(cluster, false, |_| true).unwrap();
    let node = variable
        .get("nodes")
        .and_then(|nodes| nodes.get("a"))
        .cloned();
    let templar = Templar::new(Dialect::default(), Keyring::default(), Map::new());
    let scope = templar.scope(Arc::new(
        map! { "cluster" => variable, "cluster_node" => node },
    ));
    let path = Path::new(files::BUILT_IN).join(format!(
        "roles/kspray_{}.j2",
        template.replace('/', "/templates/")
    ));
    scope
        .render_file(&path, &FileOptions::default())
        .unwrap()
        .to_string()
}

fn render_all(cluster: &Cluster, templates: &[&str]) -> String {
    templates
        .iter()
        .map(|template| format!("==> {template} <==\n{}", render(cluster, template)))
        .join("\n")
}

fn downloads(cluster: &Cluster) -> String {
    let node = &cluster.nodes["a"];
    let all = Artifact::all_for(&cluster.settings, Machine::of(node));
    format!(
        "==> downloads <==\n{}\n",
        all.map(|artifact| artifact.key()).join("\n")
    )
}

fn pin(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../../tests/golden", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn distributions() {
    for (name, os_release, firewall) in [
        ("ubuntu", "ubuntu debian", Some("ufw")),
        ("rocky", "rocky rhel centos fedora", Some("firewalld")),
        ("leap", "opensuse-leap suse opensuse", Some("firewalld")),
        ("flatcar", "flatcar coreos", None),
    ] {
        let cluster = cluster(
            &format!("{PROXY}networking: {{hostResolver: {{enabled: true}}}}"),
            |survey| {
                survey.system.distribution = Distribution::of(os_release).unwrap();
                survey.system.firewall = firewall.map(String::from);
                survey.system.network_manager = firewall == Some("firewalld");
                survey.system.systemd_resolved = !survey.system.network_manager;
            },
        );
        let mut templates = vec![
            "os/NetworkManager.conf",
            "node/resolved.conf",
            "containerd/containerd.service",
            "node/kubelet.service",
        ];
        templates.extend(firewall.map(|_| "os/package-proxy"));
        let layout = serde_json::json!(cluster.nodes["a"].system.distribution.layout());
        pin(
            &format!("distribution_{name}"),
            &format!("{layout:#}\n\n{}", render_all(&cluster, &templates)),
        );
    }
}

#[test]
fn architectures() {
    for architecture in [
        Architecture::Arm64,
        Architecture::Ppc64le,
        Architecture::S390x,
    ] {
        let cluster = cluster("", |survey| survey.architecture = architecture);
        pin(
            &format!("architecture_{architecture}"),
            &format!(
                "{}\n{}",
                downloads(&cluster),
                render_all(&cluster, &["etcd/etcd.service"])
            ),
        );
    }
}

#[test]
fn runtimes() {
    let docker = [
        "containerd/config.toml",
        "docker/docker.conf",
        "docker/cri-dockerd.service",
        "node/kubelet.service",
        "node/config.json",
        "node/10-node.conf",
    ];
    for (name, spec, templates) in [
        (
            "containerd_1_7",
            "versions: {containerd: 1.7.28}\nnetworking: {networkType: kubenet}",
            &["containerd/config.toml"][..],
        ),
        (
            "docker_20_10",
            "containerRuntime: docker\nversions: {docker: 20.10}",
            &docker,
        ),
        (
            "docker_18_06",
            "containerRuntime: docker\nversions: {docker: v18.6.3}",
            &docker[1..2],
        ),
        (
            "crio",
            "containerRuntime: crio\ncriSocket: /run/crio/crio.sock",
            &["node/config.yaml", "node/kubelet.service"],
        ),
    ] {
        let cluster = cluster(&format!("{PROXY}{MIRROR}{spec}"), |_| {});
        pin(
            &format!("runtime_{name}"),
            &format!(
                "{}\n{}",
                downloads(&cluster),
                render_all(&cluster, templates)
            ),
        );
    }
}

#[test]
fn clouds() {
    for (name, settings) in [
        ("openstack", "{metadata: {configDrive: true}}"),
        ("aws", "{region: eu-west-1}"),
        ("azure", "{region: westeurope, resourceGroupName: prod}"),
    ] {
        let cluster = cluster(&format!("platform: {{{name}: {settings}}}"), |survey| {
            survey.asset_tag = Some("i-0123456789abcdef0".into())
        });
        let secret = cloud::expected_secret(
            &cluster.settings,
            cluster.settings.platform.as_ref().unwrap(),
        );
        pin(
            &format!("addon_{name}"),
            &format!(
                "{}---\n{secret}",
                render(&cluster, "cloud/cloud-controller.yaml")
            ),
        );
        pin(
            &format!("cloud_{name}"),
            &render_all(&cluster, &["node/kubelet.service", "node/10-node.conf"]),
        );
        assert_eq!(
            cluster.settings.control_plane.controller_manager.extra_args["cloud-provider"],
            "external"
        );
    }
    pin(
        "addon_cinder",
        &render(
            &cluster("platform: {openstack: {}}", |_| {}),
            "cloud/cinder.yaml",
        ),
    );
}

#[test]
fn networks() {
    for name in ["flannel", "calico", "cilium"] {
        let cluster = cluster(
            &format!("networking: {{networkType: {name}, {DUAL_STACK}}}"),
            |_| {},
        );
        pin(
            &format!("addon_{name}"),
            &render(&cluster, &format!("pod_network/{name}.yaml")),
        );
    }
    let cluster = cluster(
        "networking: {kubeProxy: {mode: ipvs, extraArgs: {ipvs-strict-arp: true}}}",
        |_| {},
    );
    pin(
        "kube_proxy_ipvs",
        &render_all(
            &cluster,
            &["os/modules.conf", "pod_network/kube-proxy.yaml"],
        ),
    );
}
