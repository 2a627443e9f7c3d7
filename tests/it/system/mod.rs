//! Facts, and the system, package and network modules, on real hosts.

mod cases;
mod facts;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::Lab;

const EQUIPPED: &str = "h:node,packages=python3-apt+python3-debian+python3-venv+gnupg+locales+ufw+firewalld+libcap2-bin+debconf-utils+libuser";
const OTHER_MANAGERS: &str =
    "h:packages=dnf+zypper+rpm+createrepo-c+pacman-package-manager+gnupg+wget";

fn run_http_cases(lab: Lab) {
    let mut server = (lab.command("python3").arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/it/system/server.py"
    )))
    .stdout(Stdio::piped())
    .stderr(Stdio::null())
    .spawn()
    .unwrap();
    let mut greeting = String::new();
    BufReader::new(server.stdout.take().unwrap())
        .read_line(&mut greeting)
        .unwrap();
    assert_eq!(greeting, "ready\n");
    cases::run(&lab, "all", "http");
    drop(lab);
    server.wait().unwrap();
}

#[test]
fn a_server_is_set_up_and_rebooted() {
    let lab = Lab::start(&["h:node"]);
    for name in ["accounts", "services", "settings", "iptables", "apt"] {
        cases::run(&lab, "h", name);
    }

    let background = "
- hosts: all
  become: true
  tasks:
    - {apt: {name: ks-lib, state: absent}, async: 600, poll: 0, register: job}
    - {async_status: {jid: '{{ job.ansible_job_id }}'}, register: ended, until: ended.finished}
    - assert: {that: [ended is changed, \"'Removing ks-lib' in ended.stdout\"]}
    - {wait_for: {timeout: 600}, async: 1}
";
    lab.play(background)
        .exits(2)
        .counts("h", "ok=4")
        .says("Timeout exceeded");

    lab.sh("h", "touch /run/same-boot");
    let play = "[{hosts: all, become: true, tasks: [{reboot: {}}, {command: ls /run}]}]";
    lab.play_with(play, &["--check"]).succeeds().changes(1);
    lab.sh("h", "test -e /run/same-boot");
    lab.play(play).succeeds().changes(2);
    assert_eq!(lab.sh("h", "test ! -e /run/same-boot; uname -n"), "plain\n");
}

#[test]
fn requests_leave_from_the_host() {
    run_http_cases(Lab::start(&["curl:node", "bare", "busybox:busybox"]));
}

#[test]
fn busybox_is_enough_for_settings() {
    cases::run(&Lab::start(&["h:busybox"]), "h", "busybox");
}

#[test]
#[ignore = "make test-full"]
fn locales_keys_pip_and_firewalls_are_managed() {
    let lab = Lab::start(&[EQUIPPED]);
    cases::run(&lab, "h", "extras");
    cases::run(&lab, "h", "libuser");
    cases::run(&lab, "h", "firewalls");
}

#[test]
#[ignore = "make test-full"]
fn dnf_zypper_pacman_and_wget_are_driven() {
    let lab = Lab::start(&[OTHER_MANAGERS]);
    cases::run(&lab, "h", "rpm");
    cases::run(&lab, "h", "pacman");
    run_http_cases(lab);
}
