//! The demo's three nodes: one cluster, which the checks take in turn.

use std::fs;

use super::{KUBECTL, eventually};
use crate::support::{Lab, Run};

const NODES: [&str; 3] = ["node1", "node2", "node3"];
const API_IS_READY: &str =
    "curl -fsS -m 2 --cacert /etc/kubernetes/pki/ca.crt https://127.0.0.1:7445/readyz";
const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");

#[test]
fn builds_a_cluster_from_a_bundle() {
    let lab = Lab::demo();
    if !lab.project.path("bundle.tar").exists() {
        lab.kspray(&[
            "bundle",
            "-i",
            "inventory.yaml",
            "-o",
            "bundle.tar",
            "--image",
            "busybox",
        ])
        .succeeds();
        fs::remove_dir_all(lab.home().join(".cache/kspray")).unwrap();
    }
    (lab.on_cluster("plan", &[]).succeeds())
        .says("~ start etcd.service")
        .never_says("PRIVATE KEY");
    assert!(!lab.project.path(".kspray").exists());
    lab.run_cluster(&["--diff", "-vv"])
        .succeeds()
        .says("export KUBECONFIG=")
        .never_says("PRIVATE KEY")
        .never_says("client-key-data");
    assert_eq!(
        (lab.connections("node2"), lab.connections("node3")),
        (2, 2),
        "one for the plan, and one for the run"
    );
    assert!(!lab.home().join(".cache/kspray").exists());
    lab.evidence().succeeds();

    a_second_run_changes_nothing(&lab);
    own_and_exported_playbooks_change_nothing(&lab);
    keys_are_only_where_they_belong(&lab);
    secrets_are_encrypted_and_audited(&lab);
    certificates_are_one_stream_and_their_restart_stays_owed(&lab);
    a_plan_names_its_restart(&lab);
    addons_are_accepted(&lab);
    the_api_answers_through_a_tunnel(&lab);
    a_pod_is_a_host_over_kubectl(&lab);
    the_cluster_is_kept_from_harm(&lab);
    a_drain_spares_a_pod_that_has_no_controller(&lab);
    dropped_traffic_fails_the_run(&lab);
    nodes_fail_over(&lab);
}

#[test]
#[ignore = "make test-full"]
fn builds_a_cluster_from_downloads_that_survives_reboots() {
    let lab = Lab::demo();
    lab.run_cluster(&[]).succeeds();
    lab.evidence().succeeds();

    let boot = |node| {
        lab.try_sh(
            node,
            "systemctl is-active kubelet >/dev/null; cat /proc/sys/kernel/random/boot_id",
        )
        .stdout
    };
    for (node, before) in NODES.map(|node| (node, boot(node))) {
        lab.try_sh(node, "systemctl reboot --force");
        while [before.as_str(), ""].contains(&boot(node).as_str()) {
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
    }
    eventually(
        &lab,
        "node1",
        "kubectl --kubeconfig /etc/kubernetes/admin.conf exec -n evidence client -- timeout 5 wget -qO- web",
    );
    lab.run_cluster(&[]).succeeds().changes(0);
}

/// What a restart of a service or a static pod would change.
fn processes(lab: &Lab, node: &str) -> String {
    let services = "systemctl show -p Id,InvocationID containerd etcd kubelet kspray-routes";
    lab.sh(
        node,
        &format!("{services}; stat -c '%n %y' /etc/kubernetes/manifests; ls /var/log/pods"),
    )
}

fn a_second_run_changes_nothing(lab: &Lab) {
    let before = NODES.map(|node| processes(lab, node));
    let run = lab.run_cluster(&["--profile"]).succeeds().changes(0);
    assert_eq!(NODES.map(|node| processes(lab, node)), before);
    for node in NODES {
        assert_eq!(
            (
                traffic(&run, node, "connections"),
                traffic(&run, node, "streams")
            ),
            (1, 0),
            "{run}"
        );
    }
    lab.run_cluster(&["--check"]).succeeds().changes(0);
    lab.run_cluster(&["--limit", "node3"]).succeeds().changes(0);
}

fn own_and_exported_playbooks_change_nothing(lab: &Lab) {
    lab.kspray(&["export", "kit"]).succeeds();
    let site = "
- {hosts: kube-master, tasks: [assert: {that: cluster is undefined}]}
- import_playbook: kit/playbooks/cluster.yml
- {hosts: kube-node, tasks: [assert: {that: cluster_node.worker}]}
";
    lab.project.write("site.yml", site);
    lab.run_cluster(&["site.yml"]).succeeds().changes(0);
}

fn traffic(run: &Run, node: &str, name: &str) -> u32 {
    let line = run
        .stdout
        .lines()
        .chain(run.stderr.lines())
        .find(|line| line.starts_with(node) && line.contains("round_trips="));
    let count = line.and_then(|line| {
        line.split_whitespace()
            .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    });
    count
        .unwrap_or_else(|| panic!("no {name} of {node}\n{run}"))
        .parse()
        .unwrap()
}

fn keys_are_only_where_they_belong(lab: &Lab) {
    let keys = |node| {
        lab.sh(node, "cd /etc/kubernetes; grep -rlE 'PRIVATE KEY|key-data|secretbox' * | sort | xargs stat -c '%n %U %a'")
    };
    let expected = "keys/etcd-peer.key etcd 600\n\
                    keys/etcd-server.key etcd 600\n\
                    keys/host-client.key kspray-health 600\n\
                    kubelet.conf root 600\n\
                    pki/etcd/healthcheck-client.key root 600\n\
                    pki/kubelet-server.key root 600\n";
    assert_eq!(keys("node3"), expected);
    let control_plane = keys("node2");
    assert!(
        control_plane.contains("pki/ca.key root 600")
            && control_plane.lines().all(|line| line.ends_with(" 600")),
        "{control_plane}"
    );
    assert_eq!(lab.project.read(".kspray/.gitignore"), "*\n");
}

fn secrets_are_encrypted_and_audited(lab: &Lab) {
    let kubectl = "kubectl --kubeconfig /etc/kubernetes/admin.conf --server https://127.0.0.1:6443";
    lab.sh(
        "node1",
        &format!("{kubectl} create secret generic sample --from-literal word=in-the-clear"),
    );
    let stored = lab.sh(
        "node3",
        "kspray-etcdctl --command-timeout 60s get /registry/secrets/default/sample",
    );
    assert!(
        stored.contains("k8s:enc:secretbox:v1:") && !stored.contains("in-the-clear"),
        "{stored}"
    );
    eventually(
        lab,
        "node1",
        "grep -q name...sample /var/log/kubernetes/audit/audit.log",
    );
}

fn certificates_are_one_stream_and_their_restart_stays_owed(lab: &Lab) {
    let started = || lab.sh("node3", "systemctl show -p InvocationID kubelet");
    let before = started();
    lab.sh(
        "node3",
        "cd /etc/kubernetes; rm kubelet.conf pki/kubelet-server.* pki/etcd/healthcheck-client.*",
    );
    // This run ends between the new files and their restart, as one that died would.
    let run = lab
        .run_cluster(&["--tags", "pki", "--profile"])
        .succeeds()
        .counts("node3", "changed=1");
    assert_eq!(traffic(&run, "node3", "streams"), 1);
    assert_eq!(
        traffic(&run, "node2", "round_trips"),
        2,
        "one for the survey and one for the certificates\n{run}"
    );
    assert_eq!(started(), before);

    lab.run_cluster(&[])
        .succeeds()
        .counts("node3", "changed=1")
        .counts("node2", "changed=0");
    assert_ne!(started(), before);
}

/// Their images are not in the lab, so they go no further than the API server.
fn a_plan_names_its_restart(lab: &Lab) {
    lab.on_cluster("drift", &[]).succeeds().says("3 clean");
    lab.sh("node3", "echo '# edited' >>/var/lib/kubelet/config.yaml");
    let before = processes(lab, "node3");
    (lab.on_cluster("plan", &["-o", "cluster.plan"]).succeeds())
        .says("~ rewrite /var/lib/kubelet/config.yaml")
        .says("* restart kubelet.service")
        .says("Plan: 0 to add, 1 to change, 0 to remove, 1 to restart, on 1 of 3 hosts.");
    assert_eq!(processes(lab, "node3"), before);
    lab.kspray(&["apply", "cluster.plan"])
        .succeeds()
        .counts("node3", "changed=2");
}

fn addons_are_accepted(lab: &Lab) {
    for name in [
        "flannel",
        "calico",
        "cilium",
        "openstack",
        "cinder",
        "aws",
        "azure",
    ] {
        let snapshot = fs::read_to_string(format!("{GOLDEN}/addon_{name}.snap")).unwrap();
        let (_, manifest) = snapshot.split_once("\n---\n").unwrap();
        let apply = format!(
            "{KUBECTL} apply --server-side --validate=strict --dry-run=server -f - <<'END'\n{manifest}\nEND"
        );
        assert!(
            lab.sh("node1", &apply).contains("daemonset.apps/"),
            "{name}"
        );
    }
}

fn the_api_answers_through_a_tunnel(lab: &Lab) {
    let mut tunnel = lab.in_background(&["tunnel", "-i", "inventory.yaml"]);
    tunnel.awaits("is open");
    Run::of(
        lab.command("kubectl")
            .args(["--kubeconfig", ".kspray/tunnel.conf", "get", "nodes"]),
    )
    .succeeds()
    .says("node3");
}

fn a_pod_is_a_host_over_kubectl(lab: &Lab) {
    let variables =
        "ansible_kubectl_namespace=evidence ansible_kubectl_kubeconfig=.kspray/admin.conf";
    let exec = |pod: &str, task: &[&str]| {
        lab.kspray(
            &[
                &["exec", "all", "-i", pod, "-c", "kubectl", "-e", variables],
                task,
            ]
            .concat(),
        )
    };
    exec(
        "client,",
        &["-m", "copy", "-a", "content=hello dest=/tmp/note"],
    )
    .succeeds()
    .says("CHANGED");
    exec("client,", &["-a", "cat /tmp/note /etc/hostname"])
        .succeeds()
        .says("helloclient");
    exec("absent,", &["-m", "ping"]).exits(4).says("not found");
}

fn the_cluster_is_kept_from_harm(lab: &Lab) {
    lab.project.write(
        "other.yaml",
        "apiVersion: kspray/v1\nnetworking: {serviceNetwork: [10.5.0.0/20]}",
    );
    lab.run_cluster(&["--cluster", "other.yaml"])
        .exits(2)
        .says("`networking.serviceNetwork` of a running cluster")
        .changes(0);

    let (state, aside) = (lab.project.path(".kspray"), lab.project.path("aside"));
    fs::rename(&state, &aside).unwrap();
    lab.run_cluster(&["--limit", "node3"])
        .exits(2)
        .says("whose keys are not in .kspray")
        .changes(0);
    assert!(!state.exists());
    fs::rename(&aside, &state).unwrap();
}

fn a_drain_spares_a_pod_that_has_no_controller(lab: &Lab) {
    lab.run_cluster(&["reboot", "--limit", "node2", "--yes"])
        .exits(2)
        .says("Pod evidence/client on node2 has no controller")
        .says("node_drain_force=true")
        .changes(0);
}

fn dropped_traffic_fails_the_run(lab: &Lab) {
    let (rule, through) = if lab.project.read("cluster.yaml").contains("kubenet") {
        ("FORWARD -i eth0 -j DROP", "")
    } else {
        (
            "INPUT -p udp --dport 8472 -j DROP",
            " through UDP port 8472",
        )
    };
    lab.sh("node3", &format!("iptables -t mangle -I {rule}"));
    let (from, to) = (lab.address("node2"), lab.address("node3"));
    lab.run_cluster(&["--tags", "health"])
        .exits(2)
        .says(&format!(
            "a pod on `node2` ({from}) cannot reach the pods on `node3` ({to}){through}"
        ))
        .never_says("export KUBECONFIG=");
    lab.sh("node3", &format!("iptables -t mangle -D {rule}"));
}

fn nodes_fail_over(lab: &Lab) {
    let in_use = |node| format!("pgrep -af \"proxy[d].* {}:\"", node);
    let servers = lab.sh("node3", "cut -d: -f1 /etc/kubernetes/api-servers");
    let [first, second] = servers.lines().collect::<Vec<_>>()[..] else {
        panic!("{servers}")
    };
    let victim = if first == lab.address("node2") {
        "node2"
    } else {
        "node1"
    };
    eventually(lab, "node3", &in_use(first));

    // A server that hangs is the hard case: it still takes connections.
    let pid = lab.sh(victim, "pidof kube-apiserver");
    lab.sh(victim, &format!("kill -STOP {pid}"));
    for node in NODES {
        eventually(lab, node, API_IS_READY);
    }
    lab.sh("node3", &in_use(second));

    // The whole node, with its etcd member, once it is in use again.
    lab.sh(victim, &format!("kill -CONT {pid}"));
    eventually(lab, "node3", &in_use(first));
    lab.sh(victim, "ip link set eth0 down");
    for node in NODES.into_iter().filter(|node| *node != victim) {
        eventually(lab, node, API_IS_READY);
    }
    let survivor = if victim == "node1" { "node2" } else { "node1" };
    eventually(
        lab,
        survivor,
        &format!(
            "{KUBECTL} --request-timeout 5s annotate --overwrite namespace default written=yes"
        ),
    );
}
