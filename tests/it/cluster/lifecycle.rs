//! A cluster after its install. The scenarios are in lab/lifecycle.

use std::process::Command;

use super::ONE_HOST;
use crate::support::{KSPRAY, Project, Run};

const LAB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/lab");

fn scenario(name: &str) {
    if Run::of(Command::new(format!("{LAB}/lab")).arg("can-mirror")).code == Some(0) {
        let mut command = Command::new(format!("{LAB}/lifecycle/run"));
        command.env(
            "KSPRAY_LIFECYCLE_LAB",
            format!("test-{}-{name}", std::process::id()),
        );
        Run::of(command.args([KSPRAY, name])).succeeds();
    }
}

#[test]
fn one_host_is_backed_up_reset_and_restored() {
    scenario("short");
}

#[test]
#[ignore = "make test-full"]
fn an_install_converges_after_ten_kills() {
    scenario("kill");
}

#[test]
#[ignore = "make test-full"]
fn three_running_members_are_restored_alike() {
    scenario("members");
}

#[test]
#[ignore = "make test-full"]
fn a_cluster_left_alone_outlives_its_certificates() {
    scenario("alone");
}

#[test]
#[ignore = "make test-full"]
fn guarded_hosts_admit_only_their_cluster() {
    scenario("guarded");
}

#[test]
#[ignore = "make test-full"]
fn add_ons_charts_hardening_and_new_keys_work() {
    scenario("production");
}

#[test]
#[ignore = "make test-full"]
fn a_pod_network_is_one_folder() {
    scenario("network");
}

fn project() -> Project {
    let project = Project::new();
    project.write("hosts.ini", ONE_HOST);
    project
}

#[test]
fn every_playbook_loads() {
    let playbooks = "adopt backup diagnose reboot remove-node reset restore restore-drill rotate-ca rotate-certs rotate-keys status upgrade";
    let arguments = format!("run {playbooks} -i hosts.ini --syntax-check");
    project()
        .kspray(&Vec::from_iter(arguments.split(' ')))
        .succeeds();
}

#[test]
fn refuses_bad_requests_before_any_connection() {
    let project = project();
    project
        .write("text", "not a backup")
        .write("cut.tar.gz", [0x1f, 0x8b, 8]);
    for (arguments, code, words) in [
        ("run remove-node", 5, "-e node=HOST"),
        ("run restore", 5, "-e backup_file=FILE"),
        (
            "run restore -e backup_file=absent",
            1,
            "cannot read the backup absent",
        ),
        (
            "run restore -e backup_file=text",
            1,
            "neither a backup nor a snapshot",
        ),
        (
            "run restore -e backup_file=cut.tar.gz",
            1,
            "cannot read the backup cut.tar.gz",
        ),
        ("run --encrypt", 5, "needs a vault password"),
        ("kubeconfig", 1, "holds no cluster"),
        ("kubeconfig --user ann --ttl 2y", 2, "from 1s to 365d"),
        ("kubeconfig --group dev", 2, "--user"),
    ] {
        let arguments = Vec::from_iter(arguments.split(' ').chain(["-i", "hosts.ini"]));
        project
            .kspray(&arguments)
            .exits(code)
            .says(words)
            .never_says("PLAY");
    }
    assert!(!project.path(".kspray").exists());
}
