//! `become` by sudo, sudo-rs, su and doas.

use super::{PASSWORD, TOOLS, play_of};
use crate::support::Lab;

const WHO: &str = "shell: 'echo \"is $(id -un) in $HOME\"; ls >/dev/null'";

const SUDOERS: &str = "\
ann,tess ALL=(ALL) ALL
tom ALL=(ALL) NOPASSWD: ALL
bob ALL=(app) NOPASSWD: ALL
";

fn lab_with_users() -> Lab {
    let lab = Lab::start(&[&format!("a:{TOOLS}")]);
    lab.add_users("a", "root ann bob tess tom app");
    lab.put(
        "a",
        "/etc/sudoers.d/test",
        &format!("{SUDOERS}Defaults:tess,tom requiretty\n"),
    );
    lab.put("a", "/etc/doas.conf", "permit nopass ops\npermit ann\n");
    lab.sh("a", "chmod 700 /home/*");
    lab
}

#[test]
fn each_method_works_or_says_why_not() {
    let lab = lab_with_users();
    let cases = [
        ("", "is root in /root"),
        ("ansible_become_user: app", "is app in /home/app"),
        ("ansible_become_flags: -i", "is root in /root"),
        (
            "ansible_become_flags: -H -S -n, ansible_user: ann, pass: '{{ password }}'",
            "is root",
        ),
        ("ansible_user: ann, pass: '{{ password }}'", "is root"),
        ("ansible_user: ann, pass: \"{{ password }}\\n\"", "is root"),
        (
            "ansible_user: ann, pass: '{{ password }}', ansible_connection: openssh",
            "is root",
        ),
        ("pass: not needed", "is root"),
        ("ansible_user: tom", "is root"),
        ("ansible_user: tom, ansible_connection: openssh", "is root"),
        ("ansible_user: tess, pass: '{{ password }}'", "is root"),
        ("ansible_user: bob, ansible_become_user: app", "is app"),
        (
            "ansible_user: ann",
            "cannot become root with sudo: it ended with status 1: sudo: a password is required",
        ),
        (
            "ansible_user: ann, pass: mistaken",
            "the password is wrong: Sorry, try again.",
        ),
        (
            "ansible_user: tess, pass: mistaken",
            "the password is wrong",
        ),
        (
            "ansible_user: ann, pass: \"one\\ntwo\"",
            "cannot have several lines",
        ),
        (
            "ansible_user: bob, pass: '{{ password }}'",
            "bob is not allowed to execute",
        ),
        ("ansible_become_user: stranger", "unknown user stranger"),
        ("ansible_become_exe: no-sudo", "no-sudo: not found"),
        (
            "ansible_become_method: su, pass: '{{ password }}'",
            "is root in /root",
        ),
        (
            "ansible_become_method: su, pass: '{{ password }}', ansible_become_user: app",
            "is app in /home/app",
        ),
        (
            "ansible_become_method: su, ansible_user: root, ansible_become_user: app",
            "is app",
        ),
        (
            "ansible_become_method: su, ansible_become_exe: sudo su -",
            "is root",
        ),
        ("ansible_become_method: su", "it asks for a password"),
        (
            "ansible_become_method: su, pass: mistaken",
            "Authentication failure",
        ),
        (
            "ansible_become_method: community.general.doas",
            "is root in /root",
        ),
        (
            "ansible_become_method: doas, ansible_become_user: app",
            "is app in /home/app",
        ),
        (
            "ansible_become_method: doas, ansible_user: ann, pass: '{{ password }}'",
            "is root",
        ),
        (
            "ansible_become_method: doas, ansible_user: ann, pass: mistaken",
            "Authentication failed",
        ),
        (
            "ansible_become_method: doas, ansible_user: ann",
            "Authentication required",
        ),
        (
            "ansible_become_method: pbrun",
            "there is no become method `pbrun`",
        ),
    ];
    let shared = "ansible_host: a, ansible_become: true, ansible_become_password: '{{ pass | default(omit) }}'";
    lab.cases(shared, WHO, &cases)
        .never_says(PASSWORD)
        .never_says("mistaken");
}

/// Files and both outputs must survive a terminal, and a user who cannot read the login's files.
fn carries_any_bytes(lab: &Lab, inventory: &str) {
    let mut noise = vec![0; 600_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let play = play_of(
        r#"{copy: {src: noise, dest: "/home/app/{{ inventory_hostname }}", mode: '600'}},
        {fetch: {src: "/home/app/{{ inventory_hostname }}", dest: "back/{{ inventory_hostname }}", flat: true}},
        {shell: "seq 3000; seq 3000 | tr -d '\\n' >&2; exit 3", register: it,
         failed_when: "it.rc != 3 or it.stdout_lines | length != 3000 or it.stderr != it.stdout_lines | join"},
        {raw: id -un, register: it, failed_when: it.stdout | trim != 'app'}"#,
    );
    let variables = format!("{{ansible_host: a, ansible_become_password: {PASSWORD:?}}}");
    lab.project
        .write("noise", &noise)
        .write("users.ini", inventory)
        .write("play.yml", play);
    let run = lab
        .kspray(&[
            "run",
            "play.yml",
            "-i",
            "users.ini",
            "-b",
            "--become-user",
            "app",
            "-e",
            &variables,
        ])
        .succeeds();
    for (host, _) in run.recaps() {
        assert!(
            std::fs::read(lab.project.path(&format!("back/{host}"))).unwrap() == noise,
            "{host}"
        );
    }
}

#[test]
fn files_and_output_pass_from_one_unprivileged_user_to_another() {
    let inventory = "sudo ansible_user=bob\nrequiretty ansible_user=tess
su ansible_user=bob ansible_become_method=su\ndoas ansible_user=ann ansible_become_method=doas
openssh ansible_user=tess ansible_connection=openssh";
    carries_any_bytes(&lab_with_users(), inventory);
}

#[test]
#[ignore = "make test-full"]
fn sudo_rs_behind_a_newer_sshd() {
    let lab = Lab::start(&["a:suite=trixie,packages=sudo-rs"]);
    lab.add_users("a", "ann bob app");
    lab.sh("a", "rm /etc/sudoers.d/lab-log; ln -s $(command -v sudo-rs) /usr/local/bin/sudo; sudo --version 2>&1 | grep sudo-rs");
    lab.put("a", "/etc/sudoers.d/test", SUDOERS);
    let cases = [
        ("", "is root in /root"),
        (
            "ansible_user: ann, ansible_become_password: '{{ password }}'",
            "is root",
        ),
        (
            "ansible_user: ann, ansible_become_password: mistaken",
            "the password is wrong",
        ),
        ("ansible_user: ann", "authentication is required"),
    ];
    lab.cases("ansible_host: a, ansible_become: true", WHO, &cases);
    carries_any_bytes(&lab, "password ansible_user=ann\nnone ansible_user=bob");
}
