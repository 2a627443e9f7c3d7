//! ansible-config, ansible-doc and ansible-pull, and what is handed to Ansible's own.

use serde_json::Value;

use super::linked;
use crate::support::Project;

#[test]
fn config_tells_each_settings_value_and_origin() {
    let project = Project::new();
    project.write("ansible.cfg", "[defaults]\nforks = 9\n");
    let file = project.path("ansible.cfg").display().to_string();
    linked(
        &project,
        "ANSIBLE_TIMEOUT=3 ansible-config dump --only-changed",
    )
    .succeeds()
    .says(&format!("DEFAULT_FORKS({file}) = 9"))
    .says("DEFAULT_TIMEOUT(env: ANSIBLE_TIMEOUT) = 3")
    .never_says("(default)");
    assert_eq!(
        linked(&project, "ansible-config view").stdout,
        project.read("ansible.cfg")
    );
    let listed = linked(&project, "ansible-config list --format json").succeeds();
    let listed: Value = serde_json::from_str(&listed.stdout).unwrap();
    assert_eq!(listed["DEFAULT_FORKS"]["env"][0]["name"], "ANSIBLE_FORKS");
}

#[test]
fn doc_knows_built_in_modules_without_ansible() {
    let project = Project::new();
    let doc = |words: &str| {
        linked(
            &project,
            &format!("KSPRAY_PYTHON=/absent ansible-doc {words}"),
        )
    };
    doc("-l").succeeds().says("lineinfile");
    doc("-s copy").succeeds().says("remote_src:");
    let manual: Value = serde_json::from_str(&doc("--json copy").succeeds().stdout).unwrap();
    assert_eq!(manual["copy"]["doc"]["options"]["dest"]["required"], true);
}

#[test]
fn what_kspray_lacks_goes_to_ansible_or_is_refused_by_name() {
    let project = Project::new();
    linked(&project, "ansible-config init")
        .succeeds()
        .says("[privilege_escalation]");
    linked(&project, "ansible-doc -t become -l")
        .succeeds()
        .says("ansible.builtin.sudo");
    for (line, name) in [
        ("ansible-config init", "init"),
        ("ansible-console", "ansible-console"),
    ] {
        linked(&project, &format!("! KSPRAY_PYTHON=/absent {line}"))
            .succeeds()
            .says(name);
    }
}

#[test]
fn pull_runs_the_repositorys_playbook_on_this_machine_only() {
    let project = Project::new();
    let commit = |word: &str| {
        let task =
            format!("copy: {{content: {word}, dest: '../{{{{ inventory_hostname }}}}.out'}}");
        project.write(
            "origin/local.yml",
            format!("[{{hosts: all, gather_facts: no, tasks: [{task}]}}]"),
        );
        let git = "git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm t";
        linked(&project, &format!("cd origin && {git}")).succeeds();
    };
    let pull = || {
        linked(
            &project,
            "ansible-pull -o -U file://$PWD/origin -d checkout -i localhost,other",
        )
    };
    commit("one");
    pull().succeeds().changes(1);
    pull().succeeds().says("has not changed").never_says("PLAY");
    commit("two");
    pull().succeeds().changes(1);
    assert_eq!(project.read("localhost.out"), "two");
    assert!(!project.path("other.out").exists());
    linked(&project, "ansible-pull -U file://$PWD/absent -d second")
        .exits(2)
        .says("cannot fetch");
}

#[test]
#[ignore = "make test-full"]
fn the_wheels_install_kspray_and_ansibles_names() {
    let project = Project::new();
    project.write(
        "play.yml",
        "[{hosts: localhost, gather_facts: false, tasks: [copy: {content: hi, dest: out}]}]",
    );
    let script = format!(
        "{}/packaging/wheel {} {}-unknown-linux-musl wheels && python3 -m venv env && env/bin/pip install --quiet --no-index --find-links wheels kspray-ansible &&
        env/bin/kspray --version && env/bin/ansible-playbook play.yml",
        env!("CARGO_MANIFEST_DIR"),
        crate::support::KSPRAY,
        std::env::consts::ARCH,
    );
    linked(&project, &script).succeeds().changes(1);
}
