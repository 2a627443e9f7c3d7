//! Every way to a host, against real servers, proxies and agents.

mod containers;
mod distrust;
mod escalation;
mod faults;
mod host_keys;
mod logins;
mod routes;
mod sessions;
mod shell_and_tunnel;
mod variables;

use std::fmt::Write;

use crate::support::{Lab, Run};

/// A host option: the proxies and `become` programs of these tests, in one root folder.
pub const TOOLS: &str = "packages=microsocks+netcat-openbsd+opendoas+tinyproxy-bin";

const PASSWORD: &str = "pa55 'w$rd\\";

impl Lab {
    /// Runs `script` with `sh -e` on the controller, in the project's folder.
    #[track_caller]
    fn here(&self, script: &str) -> String {
        Run::of(self.command("sh").args(["-ec", script]))
            .succeeds()
            .stdout
    }

    #[track_caller]
    fn put(&self, host: &str, path: &str, text: &str) {
        self.sh(
            host,
            &format!("printf %s {} >{path}", kspray_host::remote::quote(text)),
        );
    }

    /// Gives each user `PASSWORD` and the lab's key.
    #[track_caller]
    fn add_users(&self, host: &str, users: &str) {
        let password = kspray_host::remote::quote(PASSWORD);
        let script = format!(
            "for user in {users}; do
                id $user || useradd -m $user
                printf '%s:%s\\n' $user {password} | chpasswd
                [ -e $(eval echo ~$user)/.ssh ] || {{ cp -r /root/.ssh /home/$user; chown -R $user /home/$user; }}
            done"
        );
        self.sh(host, &script);
    }

    /// Starts another sshd, which logs beside the first.
    #[track_caller]
    fn sshd(&self, host: &str, port: u16, options: &str) {
        self.serve(
            host,
            port,
            &format!(
                "/usr/sbin/sshd -D -p {port} -o PidFile=none -E /var/log/lab/sshd.log {options}"
            ),
        );
    }

    #[track_caller]
    pub fn serve(&self, host: &str, port: u16, command: &str) {
        let script = format!(
            "setsid {command} </dev/null >/tmp/{port}.log 2>&1 &
            until ss -Hltn sport = :{port} | grep -q .; do kill -0 $! || {{ cat /tmp/{port}.log; exit 1; }}; sleep 0.02; done"
        );
        self.sh(host, &script);
    }

    /// Runs `task` on one inventory host for each case: its variables, as the inside of a YAML flow
    /// mapping, and a text that its output or error must hold. `shared` are variables of them all.
    #[track_caller]
    fn cases(&self, shared: &str, task: &str, cases: &[(&str, &str)]) -> Run {
        let mut inventory = format!(
            "all:\n  vars: {{password: {PASSWORD:?}, ansible_user: ops}}\ncases:\n  vars: {{{shared}}}\n  hosts:\n"
        );
        for (index, (variables, _)) in cases.iter().enumerate() {
            writeln!(inventory, "    case{index}: {{{variables}}}").unwrap();
        }
        let play = format!(
            "- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - {{{task}, register: it, ignore_errors: true, ignore_unreachable: true}}
    - debug: {{msg: '<{{{{ inventory_hostname }}}}>{{{{ it.stdout | default(\"\") }}}} {{{{ it.msg | default(\"\") }}}}'}}"
        );
        self.project
            .write("cases.yaml", inventory)
            .write("cases.yml", play);
        let run = self
            .kspray(&["run", "cases.yml", "-i", "cases.yaml"])
            .succeeds();
        let mut wrong = String::new();
        for (index, (variables, expected)) in cases.iter().enumerate() {
            let outcome = run
                .stdout
                .lines()
                .find_map(|line| line.split_once(&format!("<case{index}>")));
            if !outcome.is_some_and(|(_, outcome)| outcome.contains(expected)) {
                writeln!(
                    wrong,
                    "with {variables}: expected {expected:?} in {outcome:?}"
                )
                .unwrap();
            }
        }
        assert!(wrong.is_empty(), "{wrong}--- stderr:\n{}", run.stderr);
        run
    }
}

/// A playbook for all hosts, from the inside of a YAML flow list of tasks.
fn play_of(tasks: &str) -> String {
    format!("[{{hosts: all, gather_facts: false, tasks: [{tasks}]}}]")
}
