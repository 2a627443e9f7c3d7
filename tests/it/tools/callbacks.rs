//! What callbacks are told. tests/conformance compares their events with Ansible's.

use super::linked;
use crate::support::Project;

const PLAY: &str = "
- name: Tour
  hosts: localhost
  gather_facts: false
  tasks:
    - {name: Pass, command: 'echo {{ word }}'}
    - {name: Hide, command: echo unseen, no_log: true}
    - {name: Skip, ping: , when: false}
    - {name: Stumble, fail: {msg: 'a < b'}}
";

const RUN: &str = "ansible-vault encrypt --vault-password-file key vault.yml &&
    ansible-playbook play.yml -e @vault.yml --vault-password-file key";

fn project() -> Project {
    let project = Project::new();
    project
        .write("play.yml", PLAY)
        .write("vault.yml", "word: hunter22")
        .write("key", "key");
    project
}

#[test]
fn junit_needs_no_python() {
    let project = project();
    project.write("ansible.cfg", "[defaults]\ncallbacks_enabled = junit\n");
    linked(
        &project,
        &format!("export JUNIT_OUTPUT_DIR=reports KSPRAY_PYTHON=/absent; {RUN}"),
    )
    .exits(2);
    linked(&project, "cat reports/play-*.xml")
        .says(r#"tests="4""#)
        .says(r#"failures="1""#)
        .says("[localhost] Tour: Skip")
        .says("a &lt; b")
        .never_says("hunter22")
        .never_says("unseen");
}

#[test]
fn a_plugin_is_told_no_secret_in_an_event() {
    let project = project();
    project.write(
        "callback_plugins/notes.py",
        "from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    def v2_runner_on_ok(self, result):
        with open('notes', 'a') as notes:
            print(result._task.name, result._task.args, result._result, file=notes)
",
    );
    linked(&project, RUN).exits(2);
    linked(&project, "cat notes")
        .says("Hide")
        .says("********")
        .never_says("hunter22")
        .never_says("unseen");
}
