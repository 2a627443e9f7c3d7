//! Look-ups that wait hold up no other host, and end with their task's `timeout`.

use crate::support::{KSPRAY, Project, Run, tools};

/// More than a controller has cores, and few enough for each to have a thread.
const HOSTS: &str = "[all]\nh[01:16] ansible_connection=local\n";

/// Succeeds only if all hosts are in it at once.
const MEET: &str = r#"#!/bin/sh
mkdir -p "$1" && touch "$1/$2"
for _ in $(seq 600); do [ "$(ls "$1" | wc -l)" = 16 ] && exit; sleep 0.1; done
exit 1
"#;

const IN_PYTHON: &str = "
import subprocess
from ansible.plugins.lookup import LookupBase

class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        return [subprocess.check_output(terms[0], shell=True, text=True)]
";

fn waits_side_by_side_and_in_time(lookup: &str, path: &str) {
    let project = Project::new();
    let play = r#"
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ lookup('NAME', './meet arguments ' ~ inventory_hostname) }}"}
    - debug:
      when: lookup('NAME', './meet conditions ' ~ inventory_hostname) != ''
    - template: {src: endless.j2, dest: "{{ playbook_dir }}/written"}
      timeout: 1
      run_once: true
      ignore_errors: true
    - assert: {that: "lookup('NAME', 'printf 1') | int == 1"}
"#;
    let endless = "{{ lookup('NAME', 'while [ -e hosts ]; do sleep 0.1; done', errors='ignore') }}";
    project
        .write("hosts", HOSTS)
        .write_executable("meet", MEET)
        .write("lookup_plugins/in_python.py", IN_PYTHON)
        .write("endless.j2", endless.replace("NAME", lookup))
        .write("play.yml", play.replace("NAME", lookup));
    let mut kspray = project.command(KSPRAY);
    Run::of(
        kspray
            .env("PATH", path)
            .args(["run", "play.yml", "-i", "hosts"]),
    )
    .succeeds()
    .counts("h16", "ok=2 skipped=1")
    .says("Timed out after 1 second(s).");
    assert!(!project.path("written").exists());
}

#[test]
fn a_command() {
    waits_side_by_side_and_in_time("pipe", "/usr/bin:/bin");
}

#[test]
#[ignore = "make test-full"]
fn a_plugin_in_python() {
    let path = tools::from_pip("ansible-config", "ansible-core>=2.19,<2.20");
    waits_side_by_side_and_in_time("in_python", &path);
}
