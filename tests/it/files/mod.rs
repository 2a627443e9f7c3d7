//! The file and command modules, and modules that are not built in, on real hosts.

mod behaviour;
mod edits;
mod faults;
mod foreign;
mod labels;
mod large;
mod local;
mod manual;
mod other_tools;
mod recorded;
mod secrets;
mod snapshot;
mod unpacking;

const SHELLS: [&str; 3] = ["dash", "bash:bash", "busybox:busybox"];
const SHELL_HOSTS: [&str; 3] = ["dash", "bash", "busybox"];

/// Has what real Ansible needs, and the programs that some modules drive.
pub const EQUIPPED: &str = "equipped:packages=python3+python3-pexpect+unzip+zip+rsync+git+cron+gpg+gpg-agent+bzip2+xz-utils";

/// One play for all hosts, as root. `tasks` is a YAML list.
pub fn as_root(tasks: &str) -> String {
    let tasks: String = tasks.lines().map(|line| format!("  {line}\n")).collect();
    format!("- hosts: all\n  become: true\n  gather_facts: false\n  tasks:\n{tasks}")
}

/// Lists what kspray has on a host for the time being, besides what undo needs.
pub const LEFTOVERS: &str =
    "find /srv /root /home /tmp /var/tmp -name .kspray_undo -prune -o -name '*kspray*' -print";
