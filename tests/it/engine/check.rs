use crate::support::Project;

fn flawed_project() -> Project {
    let project = Project::new();
    project
        .write(
            "site.yml",
            "- hosts: all\n  roles: [web]\n  tasks:\n    - copy: {dest: a, contnet: b}\n",
        )
        .write(
            "roles/web/tasks/main.yml",
            "- include_tasks: \"setup-{{ family }}.yml\"\n- template: {src: page.j2, dest: page}\n",
        )
        .write(
            "roles/web/tasks/setup-Debian.yml",
            "- debug: {msg: \"{{ x | no_such_filter }}\"}\n- comand: uptime\n",
        )
        .write("roles/web/templates/page.j2", "fine\n{% if %}\n");
    project
}

#[test]
fn lists_every_problem_through_roles_includes_and_templates() {
    flawed_project()
        .kspray(&["check", "site.yml"])
        .exits(4)
        .says("site.yml:4:23")
        .says("did you mean `content`?")
        .says("setup-Debian.yml:1:")
        .says("no_such_filter")
        .says("setup-Debian.yml:2:3")
        .says("did you mean `command`?")
        .says("page.j2:2:");
}

#[test]
fn a_sound_project_passes() {
    let project = Project::new();
    project.write(
        "site.yml",
        "- hosts: all\n  tasks:\n    - command: touch ran\n",
    );
    project
        .kspray(&["check", "site.yml", "-i", "localhost,"])
        .succeeds()
        .says("1 task checked, 0 problems");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_run_refuses_a_bad_playbook_before_its_first_task() {
    let project = Project::new();
    let playbook =
        "- hosts: all\n  tasks:\n    - command: touch ran\n    - ping:\n      wen: false\n";
    project
        .play(playbook)
        .exits(4)
        .says("play.yml:5:7")
        .says("did you mean `when`?");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_file_that_includes_itself_for_ever_is_refused() {
    let project = Project::new();
    project.write("again.yml", "- include_tasks: again.yml\n");
    let playbook = "[{hosts: all, gather_facts: false, tasks: [{include_tasks: again.yml}]}]";
    project
        .play(playbook)
        .exits(4)
        .says("nest more than 200 deep");
}

#[test]
fn a_playbook_saved_on_windows_runs_the_same() {
    let playbook = "\u{feff}- hosts: all\r\n  gather_facts: no\r\n  tasks:\r\n    - shell: |\r\n        echo one > out\r\n        echo two >> out\r\n";
    let project = Project::new();
    project.play(playbook).succeeds();
    assert_eq!(project.read("out"), "one\ntwo\n");
}

#[test]
fn names_the_dialect_that_a_project_asks_for() {
    let project = Project::new();
    let task = "assert: {that: ansible_version.minor < 19}";
    project.write("site.yml", format!("[{{hosts: all, tasks: [{task}]}}]"));
    project
        .kspray(&["check", "site.yml"])
        .says("give `--ansible-version 2.18`");
    project
        .kspray(&["check", "site.yml", "--ansible-version", "2.18"])
        .succeeds()
        .never_says("is written for");
}

#[test]
fn follows_the_includes_that_it_can_name_and_counts_the_others() {
    let project = Project::new();
    let tasks = "[{include_role: {name: '{{ item }}'}, loop: [web]}, include_tasks: '{{ step }}.yml', include_role: {name: '{{ unknown }}'}]";
    project
        .write(
            "site.yml",
            format!("[{{hosts: all, vars: {{step: last}}, tasks: {tasks}}}]"),
        )
        .write("roles/web/tasks/main.yml", "- comand: uptime")
        .write("last.yml", "- shel: uptime");
    project
        .kspray(&["check", "site.yml"])
        .exits(4)
        .says("`comand`")
        .says("`shel`");
}

#[test]
fn takes_what_ansible_takes_in_public_projects() {
    let project = Project::new();
    let play = "
- hosts: all
  gather_facts: false
  vars: {is_special: null}
  tasks:
    - set_fact: {is_special: true}
    - {ping: {old_option: '{{ absent | d(omit) }}'}, when: is_special}
    - raw: echo said creates=play.yml
";
    project
        .play_with(play, &["-v"])
        .succeeds()
        .says("said")
        .says("does nothing with `creates`");
    project
        .kspray(&["check", "play.yml"])
        .succeeds()
        .never_says("written for");
}
