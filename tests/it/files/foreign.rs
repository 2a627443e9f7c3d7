//! Modules that are not built in. cases/modules.yml compares the protocol with Ansible's.

use super::{EQUIPPED, LEFTOVERS, as_root};
use crate::support::{KSPRAY, Lab, Project, Run, tools};

const ECHO: &str = "#!/bin/sh\n# WANT_JSON\ncat \"$1\"\n";

#[test]
fn modules_are_found_where_ansible_looks() {
    let project = Project::new();
    project
        .write("roles/web/library/of_role.sh", ECHO.replace('\n', "\r\n"))
        .write("roles/web/tasks/main.yml", "- of_role: {changed: true}")
        .write("elsewhere/deep/by_variable", ECHO)
        .write("given/by_flag", ECHO)
        .write("play.yml", "- {hosts: localhost, gather_facts: false, roles: [web], tasks: [of_role: , by_variable: , by_flag: ]}");
    let mut command = project.command(KSPRAY);
    command
        .env("ANSIBLE_LIBRARY", project.path("elsewhere"))
        .args(["run", "play.yml", "-M", "given"]);
    Run::of(&mut command)
        .succeeds()
        .counts("localhost", "ok=4 changed=1");
}

#[test]
fn what_a_module_returns_is_data() {
    let project = Project::new();
    let reply = r#"{"said": "{{ 6 * 7 }}", "unreachable": true, "warnings": ["mind"], "diff": {"before": "a\n", "after": "b\n"}, "changed": true, "ansible_facts": {"ansible_connection": "ssh"}}"#;
    project.write(
        "library/sly",
        format!("#!/bin/sh\ncat <<'END'\n{reply}\nEND\n"),
    );
    let play = "- {hosts: all, gather_facts: false, tasks: [{sly: , register: r}, debug: {var: r.said}, ping: ]}";
    project
        .play_with(play, &["--diff"])
        .succeeds()
        .says("{{ 6 * 7 }}")
        .says("mind")
        .says("-a\n+b");
}

#[test]
fn check_says_what_is_needed_and_what_cannot_run() {
    let project = Project::new();
    project
        .write("library/in_ruby.rb", "#!/usr/bin/ruby\n")
        .write("library/in_python.py", "from ansible.module_utils.basic import AnsibleModule\n")
        .write("library/headless", "echo {}\n")
        .write("action_plugins/local_work.py", "")
        .write("play.yml", "- hosts: all\n  tasks:\n  - in_ruby:\n  - in_python:\n  - local_work:\n  - headless:\n  - acme.tools.absent:\n");
    Run::of(
        project
            .command(KSPRAY)
            .env("KSPRAY_PYTHON", "/absent")
            .args(["check", "play.yml"]),
    )
    .exits(4)
    .says("`in_ruby` needs /usr/bin/ruby on the host")
    .says("the module `in_python` needs Ansible's support code")
    .says("install Python 3 and Ansible")
    .says("`local_work` is an action plugin")
    .says("play.yml:5:5")
    .says("library/headless has no `#!` line")
    .says("the collection acme.tools is not installed");
}

#[test]
fn a_compiled_module_runs_and_is_sent_once() {
    let lab = Lab::start(&["a", "b:busybox"]);
    // cat prints the arguments that it is given, which is a result.
    lab.project
        .write("library/compiled", std::fs::read("/bin/cat").unwrap());
    let play = as_root(
        "- {compiled: {changed: true, n: '{{ item }}'}, loop: [1, 2, 3], register: r}\n- assert: {that: r.results.2.n == 3}",
    );
    lab.play_with(&play, &["--profile"])
        .succeeds()
        .changes(1)
        .says("streams=1 ");
    assert_eq!(lab.sh("a", LEFTOVERS) + &lab.sh("b", LEFTOVERS), "");
}

const OWN_MODULE: &str = r#"#!/usr/bin/python
import os
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.wording import shout
from ansible_collections.acme.tools.plugins.module_utils.marks import MARK

module = AnsibleModule({"path": {"required": True}, "token": {"no_log": True}}, supports_check_mode=True)
changed = not os.path.exists(module.params["path"])
if changed and not module.check_mode:
    open(module.params["path"], "w").write(shout("made") + MARK)
module.warn("take care")
module.exit_json(changed=changed, token=module.params["token"])
"#;

const COLLECTION_MODULE: &str = "from ansible.module_utils.basic import AnsibleModule
from ..module_utils.marks import MARK
AnsibleModule({}, supports_check_mode=True).exit_json(mark=MARK)
";

const PYTHON_TASKS: &str = r#"
- {own: {path: /srv/made, token: hush-hush}, register: own}
- {acme.tools.mark: , register: mark}
- {own: {unknown: 1}, register: refused, ignore_errors: true}
- {own: {path: /srv/job}, async: 120, poll: 1, when: not ansible_check_mode}
- community.general.git_config: {name: user.name, value: Test, scope: file, file: /srv/config}
- git_config: {name: user.email, value: test@example.org, scope: file, file: /srv/config}
- assert: {that: ["mark.mark == '!'", "'path' in refused.msg", "own.warnings == ['take care']"]}
"#;

/// Set KSPRAY_PYTHON to a Python with the `ansible` package, or else one is installed under target/.
fn python_with_ansible() -> String {
    std::env::var("KSPRAY_PYTHON").unwrap_or_else(|_| {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/target/ansible");
        let install = r#"[ -x "$0/bin/ansible" ] || { python3 -m venv "$0" && "$0/bin/pip" install --quiet ansible; }"#;
        Run::of(std::process::Command::new("sh").args(["-c", install, folder])).succeeds();
        format!("{folder}/bin/python")
    })
}

#[test]
#[ignore = "make test-full"]
fn python_modules_run_with_the_users_own_ansible() {
    let (lab, python) = (Lab::start(&[EQUIPPED, "bare"]), python_with_ansible());
    let plugins = "collections/ansible_collections/acme/tools/plugins";
    lab.project
        .write("library/own.py", OWN_MODULE)
        .write("module_utils/wording.py", "shout = str.upper\n")
        .write(&format!("{plugins}/module_utils/marks.py"), "MARK = '!'\n")
        .write(&format!("{plugins}/modules/mark.py"), COLLECTION_MODULE)
        .write("play.yml", as_root(PYTHON_TASKS));
    let kspray = |args: &[&str]| {
        Run::of(
            lab.command("env")
                .arg(format!("KSPRAY_PYTHON={python}"))
                .arg(KSPRAY)
                .args(args)
                .args(["play.yml", "-i", "inventory.yaml"]),
        )
    };
    kspray(&["check"])
        .succeeds()
        .says("`acme.tools.mark` needs Python on the host");
    kspray(&["run", "-l", "bare"])
        .exits(2)
        .says("this module needs Python on the host");
    kspray(&["run", "-l", "equipped", "--check"])
        .succeeds()
        .changes(3);
    assert_eq!(lab.sh("equipped", "ls /srv"), "");
    kspray(&["run", "-l", "equipped", "-vvv"])
        .succeeds()
        .changes(4)
        .says("take care")
        .never_says("hush-hush");
    kspray(&["run", "-l", "equipped"]).succeeds().changes(0);
    assert_eq!(
        lab.sh(
            "equipped",
            &format!("cat /srv/made; git config -f /srv/config user.name; {LEFTOVERS}")
        ),
        "MADE!Test\n"
    );
}

#[test]
fn without_ansible_a_plugin_is_refused_by_name() {
    let project = Project::new();
    let kspray = |skipped: &str| {
        let mut command = project.command(KSPRAY);
        command.envs([
            ("KSPRAY_PYTHON", "/absent"),
            ("KSPRAY_SKIP_CALLBACKS", skipped),
        ]);
        Run::of(command.args(["run", "play.yml", "-i", "localhost,", "-c", "local"]))
    };
    let waiting = "class CallbackModule:\n    CALLBACK_NEEDS_ENABLED = True\n";
    project
        .write("play.yml", "[{hosts: all, gather_facts: false, tasks: []}]")
        .write("callback_plugins/waiting.py", waiting);
    kspray("").succeeds();
    project.write("callback_plugins/audit.py", "class CallbackModule: pass\n");
    kspray("")
        .exits(1)
        .says("cannot run the callback plugins `audit`");
    kspray("audit").succeeds();

    project
        .write("library/stamp", ECHO)
        .write("action_plugins/stamp.py", "")
        .write(
            "play.yml",
            "[{hosts: all, gather_facts: false, tasks: [stamp: ]}]",
        );
    kspray("audit").exits(2).says("`stamp` is an action plugin");
}

const CARRIER: &str = r#"
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        there = self._make_tmp_path() + "note"
        self._transfer_data(there, "for " + task_vars["inventory_hostname"])
        arguments = {"src": there, "dest": "/etc/note", "remote_src": True}
        return self._execute_module("ansible.legacy.copy", arguments, task_vars=task_vars)
"#;

const SUDO_BY_ANOTHER_NAME: &str = r#"
DOCUMENTATION = """
name: lift
short_description: sudo
options:
  become_user: {description: who, default: root, vars: [{name: ansible_become_user}], keyword: [{name: become_user}]}
  become_pass: {description: word, vars: [{name: ansible_become_password}]}
"""
from ansible.plugins.become import BecomeBase

class BecomeModule(BecomeBase):
    name = "lift"

    def build_become_command(self, cmd, shell):
        super().build_become_command(cmd, shell)
        user = self.get_option("become_user")
        return f"sudo -n -u {user} env LIFTED=yes {self._build_success_command(cmd, shell)}"
"#;

#[test]
fn action_and_become_plugins_need_no_python_on_hosts() {
    let lab = Lab::start(&["a", "b:busybox"]);
    let play = "
- hosts: all
  gather_facts: false
  become: true
  tasks:
    - carry:
    - {shell: test $LIFTED$(id -u) = yes0, become_method: lift, changed_when: false}
";
    lab.project
        .write("action_plugins/carry.py", CARRIER)
        .write("become_plugins/lift.py", SUDO_BY_ANOTHER_NAME)
        .write("play.yml", play);
    let kspray = || {
        let mut command = lab.command("env");
        command.arg(format!("KSPRAY_PYTHON={}", tools::PYTHON));
        Run::of(command.args([KSPRAY, "run", "play.yml", "-i", "inventory.yaml"]))
    };
    kspray().succeeds().changes(1);
    kspray().succeeds().changes(0);
    for host in ["a", "b"] {
        assert_eq!(
            lab.sh(host, "cat /etc/note; ls /tmp"),
            format!("for {host}")
        );
    }
}
