//! Facts, and the system, package and network modules, on real hosts.

mod cases;
mod facts;
mod recorded;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::Lab;

const EQUIPPED: &str = "h:node,packages=python3-apt+python3-debian+python3-venv+gnupg+locales+ufw+firewalld+libcap2-bin+debconf-utils+libuser+python3-pip+e2fsprogs";
const OTHER_MANAGERS: &str =
    "h:packages=dnf+zypper+rpm+createrepo-c+pacman-package-manager+gnupg+wget";
const NEWER_TOOLS: &str = "h:suite=forky,packages=dnf5+python3-libdnf5+rpm+createrepo-c+subversion";

/// A server, which has Python only if Ansible is being recorded.
fn server() -> &'static str {
    match recorded::ansible() {
        Some(_) => "h:node,packages=python3-apt+python3-debian+python3-cryptography",
        None => "h:node",
    }
}

fn run_http_cases(lab: Lab, hosts: &[&str]) {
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
    cases::run(&lab, hosts, "http");
    drop(lab);
    server.wait().unwrap();
}

/// Each of these is a test that `tests/recordings record` finds by its file's name.
macro_rules! on_a_server {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            cases::run(&Lab::start(&[server()]), &["h"], stringify!($name));
        }
    )*};
}

on_a_server!(accounts apt iptables services settings);

#[test]
fn a_server_runs_jobs_and_is_rebooted() {
    let lab = Lab::start(&["h:node"]);
    let background = "
- hosts: all
  become: true
  tasks:
    - {apt: {name: cron, state: absent}, async: 600, poll: 0, register: job}
    - {async_status: {jid: '{{ job.ansible_job_id }}'}, register: ended, until: ended.finished, retries: 600, delay: 1}
    - assert: {that: [ended is changed, \"'Removing cron' in ended.stdout\"]}
    - {wait_for: {timeout: 600}, async: 1}
";
    lab.play(background)
        .exits(2)
        .counts("h", "ok=4")
        .says("Timeout exceeded");

    lab.play("[{hosts: all, become: true, tasks: [{hostname: {name: plain, use: alpine}}]}]")
        .succeeds();
    lab.sh("h", "touch /run/same-boot");
    let play = "[{hosts: all, become: true, tasks: [{reboot: {}}, {command: ls /run}]}]";
    lab.play_with(play, &["--check"]).succeeds().changes(1);
    lab.sh("h", "test -e /run/same-boot");
    lab.play(play).succeeds().changes(2);
    assert_eq!(lab.sh("h", "test ! -e /run/same-boot; uname -n"), "plain\n");
}

#[test]
fn http() {
    let lab = Lab::start(&[server(), "bare", "busybox:busybox"]);
    run_http_cases(lab, &["h", "bare", "busybox"]);
}

#[test]
fn busybox_is_enough_for_settings() {
    cases::run(&Lab::start(&["h:busybox"]), &["h"], "busybox");
}

#[test]
#[ignore = "make test-full"]
fn extras() {
    cases::run(&Lab::start(&[EQUIPPED]), &["h"], "extras");
}

#[test]
#[ignore = "make test-full"]
fn local_accounts_and_firewalls_are_managed() {
    let lab = Lab::start(&[EQUIPPED]);
    cases::run(&lab, &["h"], "libuser");
    cases::run(&lab, &["h"], "firewalls");
}

#[test]
#[ignore = "make test-full"]
fn rpm() {
    cases::run(&Lab::start(&[OTHER_MANAGERS]), &["h"], "rpm");
}

#[test]
#[ignore = "make test-full"]
fn dnf5() {
    cases::run(&Lab::start(&[NEWER_TOOLS]), &["h"], "dnf5");
}

#[test]
#[ignore = "make test-full"]
fn subversion() {
    cases::run(&Lab::start(&[NEWER_TOOLS]), &["h"], "subversion");
}

#[test]
#[ignore = "make test-full"]
fn pacman_and_wget_are_driven() {
    // The recording is of a server with curl, and the first host is held to it.
    let lab = Lab::start(&[&server().replacen('h', "curl", 1), OTHER_MANAGERS]);
    cases::run(&lab, &["h"], "pacman");
    run_http_cases(lab, &["curl", "h"]);
}
