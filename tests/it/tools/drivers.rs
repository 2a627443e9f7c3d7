//! The real releases of tools that run Ansible, with kspray's links first on the `PATH`.

use serde_json::Value;

use crate::support::{Lab, Run, tools};

const PLAY: &str = "
- name: Tour
  hosts: all
  gather_facts: false
  tasks:
    - {name: Write, copy: {content: hi, dest: /tmp/hi}, notify: Ring}
    - {name: Count, command: 'echo {{ item }}', loop: [1, 2]}
    - {name: Stumble, fail: , when: inventory_hostname == 'b'}
  handlers:
    - {name: Ring, ping: }
";

/// The hosts have no Python, so only kspray can have done the work.
struct Controller {
    lab: Lab,
    path: String,
}

impl Controller {
    fn with(path: String) -> Self {
        Self {
            lab: Lab::start(&["a", "b"]),
            path,
        }
    }

    fn run(&self, line: &str) -> Run {
        let links = self.lab.project.path_with_links();
        let (links, _) = links.split_once(':').unwrap();
        self.without_kspray(&format!("PATH={links}:$PATH; {line}"))
    }

    fn without_kspray(&self, line: &str) -> Run {
        Run::of(
            self.lab
                .command("sh")
                .args(["-c", &format!("export PATH={}; {line}", self.path)]),
        )
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(line).succeeds().stdout).unwrap()
    }
}

#[test]
#[ignore = "make test-full"]
fn molecule_runs_a_roles_whole_sequence() {
    let controller = Controller::with(tools::from_pip("molecule", "molecule"));
    let lab = &controller.lab;
    let scenario = "
driver: {name: default, options: {managed: false, ansible_connection_options: {ansible_connection: ssh}}}
platforms: [{name: a}, {name: b}]
provisioner: {name: ansible, inventory: {group_vars: {all: {ansible_user: ops, ansible_become: true}}}}
";
    let play = |body: &str| format!("[{{hosts: all, {body}}}]");
    (lab.project)
        .write(
            "motd/meta/main.yml",
            "galaxy_info: {role_name: motd, namespace: acme, author: acme}",
        )
        .write(
            "motd/tasks/main.yml",
            "- copy: {content: welcome, dest: /srv/site/motd}",
        )
        .write("motd/molecule/default/molecule.yml", scenario)
        .write(
            "motd/molecule/default/prepare.yml",
            play("tasks: [file: {path: /srv/site, state: directory}]"),
        )
        .write(
            "motd/molecule/default/converge.yml",
            play("roles: [acme.motd]"),
        )
        .write(
            "motd/molecule/default/verify.yml",
            play("tasks: [command: grep welcome /srv/site/motd]"),
        );
    controller
        .run("cd motd && molecule test")
        .succeeds()
        .never_says("not supported");
    assert_eq!(lab.sh("b", "cat /srv/site/motd"), "welcome");
    lab.project
        .write("motd/tasks/main.yml", "- {name: Restless, command: 'true'}");
    controller
        .run("cd motd && molecule test")
        .exits(1)
        .says("Idempotence test failed")
        .says("acme.motd : Restless");
}

#[test]
#[ignore = "make test-full"]
fn ansible_runner_gets_events_statistics_and_status() {
    tools::from_pip("ansible-config", "ansible-core");
    let controller = Controller::with(tools::from_pip("ansible-runner", "ansible-runner"));
    controller.lab.project.write("job/project/play.yml", PLAY);
    let run = controller
        .run("ansible-runner run job -p play.yml --inventory $PWD/inventory.yaml -i one --json")
        .exits(2);
    let events: Vec<Value> = run
        .stdout
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    let of_b = events.iter().filter(|it| it["event_data"]["host"] == "b");
    assert_eq!(
        itertools::join(of_b.filter_map(|it| it["event"].as_str()), " "),
        "runner_on_start runner_on_ok runner_on_start runner_item_on_ok runner_item_on_ok runner_on_ok runner_on_start runner_on_failed"
    );
    let statistics = &events.last().unwrap()["event_data"];
    assert_eq!(
        [&statistics["ok"]["a"], &statistics["failures"]["b"]],
        [3, 1]
    );
    assert_eq!(
        controller.lab.project.read("job/artifacts/one/status"),
        "failed"
    );
}

#[test]
#[ignore = "make test-full"]
fn ansible_lint_finds_the_same() {
    let controller = Controller::with(tools::from_pip("ansible-lint", "ansible-lint"));
    (controller.lab.project)
        .write("site/play.yml", PLAY)
        .write("site/broken.yml", "- hosts: all\n  roles: [absent]\n")
        .write(
            "site/roles/web/tasks/main.yml",
            "- shell: cat a | grep b\n- apt: {name: x, state: latest}\n",
        );
    let lint = "cd site && ansible-lint --offline --format pep8";
    let (own, theirs) = (
        controller.run(lint).exits(2),
        controller.without_kspray(lint).exits(2),
    );
    assert_eq!(
        own.stdout,
        theirs.says("syntax-check").says("package-latest").stdout
    );
}

#[test]
#[ignore = "make test-full"]
fn ara_records_a_run() {
    tools::from_pip("ansible-config", "ansible-core");
    let controller = Controller::with(tools::from_pip("ara-manage", "ara[server]"));
    controller.lab.project.write("play.yml", PLAY);
    let plugins = r#"$("$(dirname "$(command -v ara)")/python" -m ara.setup.callback_plugins)"#;
    controller
        .run(&format!(
            "ANSIBLE_CALLBACK_PLUGINS={plugins} ansible-playbook -i inventory.yaml play.yml"
        ))
        .exits(2)
        .never_says("the callback");
    let playbook = &controller.json("ara playbook list -f json")[0];
    assert_eq!(playbook["status"], "failed");
    assert_eq!(
        [&playbook["hosts"], &playbook["tasks"], &playbook["results"]],
        [2, 4, 7]
    );
}

#[test]
#[ignore = "make test-full"]
fn packers_ansible_provisioner_drives_kspray() {
    tools::from_apt("packer");
    let controller = Controller::with(std::env::var("PATH").unwrap());
    let lab = &controller.lab;
    // Debian's Packer needs these under OpenSSH too.
    let old_keys = "-oHostKeyAlgorithms=+ssh-rsa -oPubkeyAcceptedKeyTypes=+ssh-rsa";
    let template = serde_json::json!({
        "builders": [{"type": "null", "ssh_host": lab.address("a"), "ssh_username": "ops", "ssh_private_key_file": lab.home().join(".ssh/id_ed25519")}],
        "provisioners": [{"type": "ansible", "playbook_file": "play.yml", "user": "ops", "ansible_ssh_extra_args": [old_keys]}],
    });
    let play = "[{hosts: all, become: true, tasks: [copy: {content: '{{ packer_builder_type }}', dest: /etc/built}]}]";
    lab.project
        .write("image.json", template.to_string())
        .write("play.yml", play);
    controller
        .run("CHECKPOINT_DISABLE=1 packer build image.json")
        .succeeds();
    assert_eq!(lab.sh("a", "cat /etc/built"), "null");
}
