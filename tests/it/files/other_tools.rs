//! Hosts whose tools are neither GNU's nor busybox's.

use super::as_root;
use super::recorded::compare;
use crate::support::{KSPRAY, Lab, Run, tools};

pub const HOST: &str = "dash:packages=toybox+libarchive-tools+python3+unzip+zip";
const GROUPS: [&str; 7] = [
    "archives", "commands", "copy", "edit", "file", "ini", "inspect",
];

fn compare_all(tools: fn(&Lab)) {
    let differs = |group: &&str| std::panic::catch_unwind(|| compare(group, Some(tools))).is_err();
    assert_eq!(Vec::from_iter(GROUPS.into_iter().filter(differs)), [""; 0]);
}

pub fn remove(lab: &Lab) {
    lab.sh("dash", "/bin/rm /usr/local/bin/*");
}

fn toybox(lab: &Lab) {
    let names = "cat chgrp chmod chown cmp cp date du find head ln md5sum mkdir mktemp mv readlink rm rmdir sed sha1sum sha256sum stat tar touch xargs";
    lab.sh(
        "dash",
        &format!(
            "for name in {names}; do /bin/ln -s $(command -v toybox) /usr/local/bin/$name; done"
        ),
    );
}

/// The folder with builds of FreeBSD's tools.
fn bsd_folder() -> Option<String> {
    let folder = std::env::var("KSPRAY_LAB_PROGRAMS").ok()? + "/bsd";
    std::fs::exists(&folder).unwrap().then_some(folder)
}

fn bsd(lab: &Lab) {
    let copy = format!(
        "src={}/ dest=/usr/local/bin mode=755",
        bsd_folder().unwrap()
    );
    lab.kspray(&[
        "exec",
        "all",
        "-i",
        "inventory.yaml",
        "-b",
        "-m",
        "copy",
        "-a",
        &copy,
    ])
    .succeeds();
    lab.sh("dash", "/bin/ln -s /usr/bin/bsdtar /usr/local/bin/tar");
}

#[test]
#[ignore = "make test-full"]
fn file_modules_work_with_toybox() {
    compare_all(toybox);
}

#[test]
#[ignore = "make test-full"]
fn file_modules_work_with_freebsds_tools() {
    if bsd_folder().is_some() {
        compare_all(bsd);
    }
}

/// A host that gives this name to `uname`, and whose `stat` has this body.
fn posing_as(system: &str, stat: &str) -> Lab {
    let lab = Lab::start(&["a"]);
    lab.sh("a", &format!(r#"cd /usr/local/bin
        echo 'case $1 in -s) echo {system};; -snrm) echo {system} box 14.1-RELEASE amd64;; *) /bin/uname "$@";; esac' >uname
        echo '{stat}' >stat; chmod +x *"#));
    lab
}

#[test]
fn another_system_gets_basic_facts_and_no_linux_command() {
    let lab = posing_as("FreeBSD", r#"[ "$1" = -f ]"#);
    let tasks = "- setup:
- assert: {that: [ansible_os_family == 'FreeBSD', ansible_distribution_version == '14.1', ansible_env.HOME == '/root']}
- {user: {name: newcomer}}";
    lab.project.write("play.yml", as_root(tasks));
    let with = |python: &str| {
        let mut command = lab.command("env");
        command.arg(format!("KSPRAY_PYTHON={python}"));
        Run::of(command.args([KSPRAY, "run", "play.yml", "-i", "inventory.yaml"]))
            .exits(2)
            .counts("a", "ok=2")
    };
    with("/absent").says("kspray's `user` is for Linux, and this host runs FreeBSD");
    with(tools::PYTHON).says("this module needs Python on the host");
    assert_eq!(lab.sh("a", "grep -c newcomer /etc/passwd || :"), "0\n");
}

#[test]
fn a_system_with_unknown_tools_is_refused() {
    let lab = posing_as("SunOS", "false");
    lab.play(&as_root("- raw: echo reached\n- ping:"))
        .exits(4)
        .counts("a", "ok=1")
        .says("kspray has no back end");
}
