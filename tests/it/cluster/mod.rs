//! The built-in cluster playbook, its spec and its downloads.

mod corporate;
mod demo;
mod downloads;
mod flaky_mirror;
mod lifecycle;
mod refusals;
mod single;
mod spec;

use crate::support::Lab;

/// One host in every role. The tests that use it never connect.
const ONE_HOST: &str = "[etcd]\nn\n[kube-master]\nn\n[kube-node]\nn\n";

const KUBECTL: &str = "kubectl --kubeconfig /etc/kubernetes/admin.conf";

/// `command` has no single quote.
#[track_caller]
fn eventually(lab: &Lab, node: &str, command: &str) -> String {
    lab.sh(
        node,
        &format!("timeout 600 sh -c 'until {command}; do sleep 1; done'"),
    )
}

#[track_caller]
fn edit_spec(lab: &Lab, from: &str, to: &str) {
    let spec = lab.project.read("cluster.yaml");
    assert!(spec.contains(from), "{spec}");
    lab.project.write("cluster.yaml", spec.replace(from, to));
}

fn extend_spec(lab: &Lab, more: &str) {
    lab.project
        .write("cluster.yaml", lab.project.read("cluster.yaml") + more);
}
