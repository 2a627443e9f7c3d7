//! One cluster with much of the spec: separate etcd, dual stack, and a proxy as the only way to a private mirror.

use std::fs;

use super::{KUBECTL, edit_spec, eventually, extend_spec};
use crate::support::{KSPRAY, Lab, Run};

const DEFINITION: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {licence: {type: string}}}}}]
";
const NETWORKING: &str = "networking:
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 'fd00:128::/56'}]
  serviceNetwork: [172.30.0.0/16, 'fd00:30::/112']
  dnsDomain: corp.internal
  kubeProxy: {mode: nftables, extraArgs: {v: 1}}
  hostResolver: {enabled: true}
";
const NODE_GROUPS: &str = "nodeGroups:
  web:
    labels: {node-role.kubernetes.io/worker: '', tier: web}
    taints: [slow=yes:PreferNoSchedule]
    kubelet:
      maxPods: 42
      systemReserved: {cpu: 100m}
      evictionHard: {memory.available: 200Mi}
";

fn run(lab: &Lab, more: &[&str]) -> Run {
    let mut command = lab.command("env");
    command.args([
        "CORPORATE_LICENCE=ABC-123-XYZ",
        KSPRAY,
        "run",
        "-i",
        "inventory.yaml",
        "-i",
        "groups.ini",
    ]);
    Run::of(command.args(more))
}

#[track_caller]
fn shows(lab: &Lab, host: &str, script: &str, expected: &[&str]) {
    let output = lab.sh(host, script);
    for text in expected {
        assert!(
            output.contains(text),
            "expected {text:?} from `{script}`\n{output}"
        );
    }
}

#[test]
#[ignore = "make test-full"]
fn builds_and_changes_a_cluster_behind_a_proxy() {
    let Some(lab) = Lab::with_mirror(&[
        "--tls",
        "--login",
        "reader:s3cret",
        "store:node",
        "head:node",
        "work:node",
    ]) else {
        return;
    };
    let private = lab.home().with_file_name("mirror/files/private");
    fs::create_dir(&private).unwrap();
    fs::write(private.join("definition.yaml"), DEFINITION).unwrap();
    lab.project.write(
        "groups.ini",
        "[etcd]\nstore\n[kube_control_plane]\nhead\n[kube_node]\nwork\n[web]\nwork\n",
    );
    lab.project.write("ca.crt", lab.read("mirror/ca.crt"));
    edit_spec(&lab, "10.77.0.1", "mirror.test");
    edit_spec(&lab, "networking:\n", NETWORKING);
    edit_spec(&lab, "nodeGroups:\n", NODE_GROUPS);
    extend_spec(&lab, include_str!("corporate.yaml"));

    run(&lab, &["--diff", "-vv"])
        .succeeds()
        .never_says("s3cret")
        .never_says("cmVhZGVy")
        .never_says("ABC-123-XYZ");
    the_spec_shows_in_the_cluster(&lab);
    both_families_and_names_work(&lab);
    run(&lab, &[]).succeeds().changes(0);
    lines_that_go_take_their_effect_along(&lab);
}

fn the_spec_shows_in_the_cluster(lab: &Lab) {
    let get = |what: &str, expected| shows(lab, "head", &format!("{KUBECTL} get {what}"), expected);
    get(
        "pod -n kube-system kube-apiserver-head -o yaml",
        &[
            "--event-ttl=2h",
            "--secure-port=8443",
            "--authentication-config=/etc/kubernetes/pki/authentication.yaml",
            "mountPath: /notes",
            "image: mirror.test:5000/",
        ],
    );
    shows(
        lab,
        "head",
        "cat /etc/kubernetes/pki/authentication.yaml",
        &["https://id.example.com", "BEGIN CERTIFICATE"],
    );
    shows(
        lab,
        "head",
        r#"tr -d ' \n"[-' </etc/kubernetes/pki/authentication.yaml"#,
        &["audiences:kubernetes"],
    );
    get("pod -n kube-system kube-scheduler-head -o yaml", &["--v=2"]);
    get(
        "node work -o yaml",
        &[
            "tier: web",
            "node-role.kubernetes.io/worker",
            "key: slow",
            "pods: \"42\"",
            "/23",
        ],
    );
    get(
        "node head -o yaml",
        &["effect: NoSchedule", "pods: \"110\""],
    );
    get("widget first -o yaml", &["licence: ABC-123-XYZ"]);
    shows(
        lab,
        "head",
        "curl -fsS --cacert /etc/kubernetes/pki/ca.crt --connect-to ::127.0.0.1 https://k8s.example.com:8443/readyz https://api.demo.example.com:8443/readyz",
        &["okok"],
    );
    shows(
        lab,
        "store",
        "ls /srv/etcd; ! command -v kubelet; curl -fsS http://127.0.0.1:2381/metrics",
        &["member", "etcd_server_quota_backend_bytes 3.221225472e+09"],
    );
    shows(
        lab,
        "work",
        "nft list tables; cat ~ops/.ssh/authorized_keys; apt-config dump",
        &[
            "ip6 kube-proxy",
            " operator",
            "Acquire::https::Proxy \"http://10.77.0.1:3128\"",
        ],
    );
}

fn both_families_and_names_work(lab: &Lab) {
    // Nothing loaded the pod's image: the node pulls it with the proxy, the authority and the login.
    let addresses = lab.sh("head", &format!("{KUBECTL} get service web -o jsonpath='{{.spec.clusterIPs[0]}} [{{.spec.clusterIPs[1]}}]'"));
    let pod = eventually(
        lab,
        "head",
        &format!(
            "{KUBECTL} get pod web -o jsonpath=[{{.status.podIPs[1].ip}}]:8080 2>/dev/null | grep fd00:128:"
        ),
    );
    for host in addresses
        .split(' ')
        .chain(["web.default.svc.corp.internal", pod.trim()])
    {
        let from_a_pod = format!("{KUBECTL} exec client -- timeout 5 wget -qO-");
        for fetch in ["curl -fsg -m 5", &from_a_pod] {
            let page = eventually(lab, "head", &format!("{fetch} http://{host}/"));
            assert_eq!(page, "hello\n", "{fetch} {host}");
        }
    }
    assert!(lab.read("mirror/proxy.log").contains(&lab.address("work")));
    let pulls = lab.read("mirror/registry.log");
    assert!(
        (pulls.lines())
            .any(|line| line.contains("library/busybox/blobs") && line.contains("containerd/")),
        "{pulls}"
    );
    shows(
        lab,
        "head",
        &format!("{KUBECTL} get service -n kube-system kube-dns -o yaml"),
        &["172.30.0.10", "fd00:30::a"],
    );
    assert!(
        !lab.sh("work", "cat /etc/kubernetes/resolv.conf")
            .contains("172.30.0.10")
    );
}

fn lines_that_go_take_their_effect_along(lab: &Lab) {
    let started =
        || lab.sh("head", "pidof kube-apiserver containerd") + &lab.sh("store", "pidof etcd");
    let before = started();
    edit_spec(lab, ", tier: web", "");
    edit_spec(lab, "    taints: [slow=yes:PreferNoSchedule]\n", "");
    edit_spec(lab, "  extraArgs: { v: 2 }", "  extraArgs: { v: 3 }");
    edit_spec(lab, "  coreDNS:\n", "  coreDNS:\n    enabled: false\n");
    edit_spec(lab, "source: docker.io", "source: quay.io");
    run(lab, &[]).succeeds();

    assert_eq!(started(), before);
    shows(lab, "head", "pgrep -af kube-schedule[r]", &["--v=3"]);
    let left = lab.sh("head", &format!("{KUBECTL} get nodes,services,deployments -A -o yaml; cat /etc/resolv.conf; ls /etc/containerd/certs.d/*/*"));
    for gone in [
        "tier: web",
        "key: slow",
        "kube-dns",
        "nameserver 172.30.0.10",
        "docker.io/hosts.toml",
    ] {
        assert!(!left.contains(gone), "{gone}\n{left}");
    }
    run(lab, &[]).succeeds().changes(0);
}
