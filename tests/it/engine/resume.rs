use std::os::unix::fs::PermissionsExt;

use crate::support::{Project, Run};

/// Each step appends to a file named for its host. `gate` fails on b until the file `open` exists.
const PLAYBOOK: &str = r#"
- hosts: all
  gather_subset: ['!all']
  vars: {word: first}
  tasks:
    - {shell: "echo {{ word }} >> {{ inventory_hostname }}; echo top-secret-$$", register: early, notify: restart}
    - {set_fact: {lot: "{{ 1000000000 | random }}"}}
    - {shell: "echo {{ early.stdout }} {{ lot }} > {{ inventory_hostname }}.early"}
    - {shell: "echo once >> once", run_once: true}
    - block:
        - {shell: "echo caught >> {{ inventory_hostname }}; false"}
      rescue:
        - {shell: "echo rescue >> {{ inventory_hostname }}"}
    - block:
        - name: gate
          shell: "test {{ inventory_hostname }}{{ item }} != b2 -o -e open && echo item{{ item }} >> {{ inventory_hostname }}"
          loop: [1, 2, 3]
      always:
        - {shell: "echo always >> {{ inventory_hostname }}"}
    - {shell: "echo {{ early.stdout }} {{ lot }} > {{ inventory_hostname }}.late; echo {{ ansible_system }} >> {{ inventory_hostname }}"}
  handlers:
    - {name: restart, shell: "echo handler >> {{ inventory_hostname }}"}
"#;

fn run(project: &Project, playbook: &str, flags: &[&str]) -> Run {
    project
        .write(
            "hosts.ini",
            "[all]\na\nb\n[all:vars]\nansible_connection=local\n",
        )
        .write("play.yml", playbook);
    let mut command = project.command(crate::support::KSPRAY);
    Run::of(
        command
            .env("XDG_STATE_HOME", project.path("state"))
            .args(["run", "play.yml", "-i", "hosts.ini"])
            .args(flags),
    )
}

fn failed_run() -> Project {
    let project = Project::new();
    run(&project, PLAYBOOK, &[]).exits(2).says("--resume");
    project.write("open", "");
    project
}

fn trail(project: &Project, host: &str) -> String {
    project.read(host).trim().replace('\n', " ")
}

#[test]
fn goes_on_with_registered_values_facts_and_handlers() {
    let project = failed_run();
    run(&project, PLAYBOOK, &["--resume"])
        .succeeds()
        .counts("a", "changed=0")
        .counts("b", "changed=4");
    assert_eq!(
        trail(&project, "a"),
        "first caught rescue item1 item2 item3 always Linux handler"
    );
    assert_eq!(
        trail(&project, "b"),
        "first caught rescue item1 item3 always item1 item2 item3 always Linux handler"
    );
    assert_eq!(project.read("b.late"), project.read("b.early"));
    assert_eq!(trail(&project, "once"), "once");
    run(&project, PLAYBOOK, &["--resume"])
        .exits(1)
        .says("no unfinished run");
}

#[test]
fn a_resumed_run_that_fails_can_be_resumed() {
    let project = Project::new();
    run(&project, PLAYBOOK, &[]).exits(2);
    run(&project, PLAYBOOK, &["--resume"]).exits(2);
    project.write("open", "");
    run(&project, PLAYBOOK, &["--resume"]).succeeds();
    assert_eq!(
        trail(&project, "b"),
        "first caught rescue item1 item3 always item1 item3 always item1 item2 item3 always Linux handler"
    );
}

#[test]
fn refuses_when_what_ran_has_been_edited() {
    let project = failed_run();
    let before = trail(&project, "b");
    let edits = [
        ("echo rescue", "echo other"),
        ("word: first", "word: second"),
        ("1000000000", "10"),
        ("  tasks:\n", "  tasks:\n    - ping:\n"),
    ];
    for (old, new) in edits {
        run(&project, &PLAYBOOK.replace(old, new), &["--resume"])
            .exits(1)
            .says("cannot resume")
            .says("play.yml:");
        assert_eq!(trail(&project, "b"), before);
    }
    run(&project, PLAYBOOK, &["--resume"]).succeeds();
}

#[test]
fn the_task_that_failed_may_be_mended() {
    let playbook = "[{hosts: a, gather_facts: false, tasks: [{shell: echo one >> a}, {shell: ecco two >> a}]}]";
    let project = Project::new();
    run(&project, playbook, &[]).exits(2);
    run(&project, &playbook.replace("ecco", "echo"), &["--resume"])
        .succeeds()
        .says("ok: [a] (done before)");
    assert_eq!(trail(&project, "a"), "one two");
}

#[test]
fn the_journal_is_private_and_versioned() {
    let project = failed_run();
    let journal = std::fs::read_dir(project.path("state/kspray/journals"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        journal.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    let text = std::fs::read_to_string(journal.path()).unwrap();
    assert!(text.starts_with("kspray journal 2\n"));
    std::fs::write(journal.path(), text.replacen('2', "3", 1)).unwrap();
    run(&project, PLAYBOOK, &["--resume"])
        .exits(1)
        .says("not a journal that this kspray can read");
}

/// `tasks` and then one that fails on b until the file `open` exists.
fn gated(tasks: &str) -> String {
    format!("[{{hosts: all, gather_facts: false, tasks: [{tasks}, {GATE}]}}]")
}

const GATE: &str = "{shell: 'test {{ inventory_hostname }} = a -o -e open'}";

fn journal(project: &Project) -> std::path::PathBuf {
    let mut all = std::fs::read_dir(project.path("state/kspray/journals")).unwrap();
    all.next().unwrap().unwrap().path()
}

#[test]
fn of_a_loop_only_the_items_that_failed_run_again() {
    let playbook = "[{hosts: a, gather_facts: false, tasks: [{shell: 'test {{ item }} != 2 -o -e open && echo {{ item }} >> a', loop: [1, 2, 3]}]}]";
    let project = Project::new();
    run(&project, playbook, &[]).exits(2);
    run(project.write("open", ""), playbook, &["--resume"]).succeeds();
    assert_eq!(trail(&project, "a"), "1 3 2");
}

#[test]
fn refuses_when_what_a_finished_task_took_from_the_controller_has_changed() {
    for (task, file) in [
        (
            "{include_vars: in/vars.yml}, {template: {src: page.j2, dest: out}}",
            "in/vars.yml",
        ),
        (
            "{include_vars: in/vars.yml}, {file_bundle: {dest: ., files: [{path: out, template: page.j2}]}}",
            "in/vars.yml",
        ),
        (
            "{include_vars: in/vars.yml}, {command: 'true', environment: {PORT: '{{ port }}'}}",
            "in/vars.yml",
        ),
        (
            "{copy: {content: \"{{ lookup('file', 'in/vars.yml') }}\", dest: out}}",
            "in/vars.yml",
        ),
        ("{copy: {src: in, dest: copied/}}", "in/vars.yml"),
        ("{script: {cmd: step.sh, executable: echo}}", "step.sh"),
    ] {
        let project = Project::new();
        project
            .write("page.j2", "{{ port }}")
            .write(file, "port: 1");
        run(&project, &gated(task), &[]).exits(2);
        run(&project, &gated(task), &["--resume"])
            .exits(2)
            .says("(done before)");
        project.write(file, "port: 22");
        run(&project, &gated(task), &["--resume"])
            .exits(1)
            .says("cannot resume");
    }
}

#[test]
fn what_one_host_did_for_all_in_an_undone_block_is_done_again() {
    let playbook = gated(&format!(
        "{{block: [{{shell: echo drain >> log, run_once: true}}, {GATE}], always: [{{shell: echo serve >> log, run_once: true}}]}}"
    ));
    let project = Project::new();
    run(&project, &playbook, &[]).exits(2);
    run(project.write("open", ""), &playbook, &["--resume"]).succeeds();
    assert_eq!(trail(&project, "log"), "drain serve drain serve");
}

#[test]
fn the_diff_of_a_registered_edit_is_not_kept() {
    let playbook = gated("{lineinfile: {path: app.conf, line: added}, register: edit}");
    let project = Project::new();
    project.write("app.conf", "password=tok42en\n");
    run(&project, &playbook, &["--diff"]).exits(2);
    assert!(project.read("app.conf").contains("added"));
    let kept = std::fs::read_to_string(journal(&project)).unwrap();
    assert!(!kept.contains("tok42en"), "{kept}");
}

#[test]
fn a_secret_is_kept_only_under_the_vault_password() {
    let playbook = gated(
        "{shell: 'echo one >> {{ inventory_hostname }}'}, {shell: 'echo two >> {{ inventory_hostname }}; echo tok$((6*7))en', register: token, no_log: true}",
    );
    for (flags, done) in [
        (&[][..], "one two two"),
        (&["--vault-password-file", "password"], "one two"),
    ] {
        let project = Project::new();
        run(project.write("password", "open-sesame"), &playbook, flags).exits(2);
        assert!(
            !std::fs::read_to_string(journal(&project))
                .unwrap()
                .contains("tok42en")
        );
        if !flags.is_empty() {
            run(&project, &playbook, &["--resume"])
                .exits(1)
                .says("no vault password opens it");
        }
        run(
            project.write("open", ""),
            &playbook,
            &[flags, &["--resume"]].concat(),
        )
        .succeeds();
        assert_eq!(trail(&project, "b"), done);
    }
}

#[test]
fn a_journal_of_the_first_version_is_resumed_and_then_its_key_goes() {
    let playbook = include_str!("journal-1/play.yml");
    let project = Project::new();
    run(&project, playbook, &[]).exits(2);
    std::fs::write(journal(&project), include_str!("journal-1/journal")).unwrap();
    project.write("state/kspray/journal.key", include_str!("journal-1/key"));
    run(project.write("open", ""), playbook, &["--resume"]).succeeds();
    assert_eq!(trail(&project, "b"), "from-the-first-version");
    assert!(!project.path("state/kspray/journal.key").exists());
}

#[test]
fn refuses_another_machine_at_the_same_address() {
    let lab = crate::support::Lab::start(&["b"]);
    let playbook = gated("{command: 'true'}");
    lab.play(&playbook).exits(2);
    lab.play_with(&playbook, &["--resume"])
        .exits(2)
        .says("(done before)");
    lab.sh(
        "b",
        "echo 0123456789abcdef0123456789abcdef >/etc/machine-id",
    );
    lab.play_with(&playbook, &["--resume"])
        .exits(1)
        .says("another machine");
}
