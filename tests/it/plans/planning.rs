//! What a plan shows, and what it says it cannot know.

use std::os::unix::fs::PermissionsExt;

use super::{on_play, outline, planned, tree, write_play};
use crate::support::{Lab, Project};

#[test]
fn later_tasks_are_planned_on_what_earlier_ones_would_leave() {
    let lab = Lab::start(&["a", "b"]);
    write_play(
        &lab,
        "tasks:
- {name: folder, file: {path: /srv/app, state: directory}}
- {name: file, copy: {dest: /srv/app/conf, content: \"one\\n\"}}
- {name: line, lineinfile: {path: /srv/app/conf, line: two}, notify: mark}
- {name: same line, lineinfile: {path: /srv/app/conf, line: two}, notify: never}
- {slurp: {src: /srv/app/conf}, register: read}
- {name: echo, copy: {dest: /srv/echo, content: '{{ read.content | b64decode }}'}}
- {name: dry, copy: {dest: /srv/dry, content: x}, check_mode: true}
handlers:
- {name: mark, file: {path: /srv/app/conf, mode: '600'}}
- {name: never, file: {path: /srv/app, state: absent}}",
    );
    let before = tree(&lab, "a", "/srv");
    assert_eq!(
        outline(&planned(&lab, &[])),
        [
            "folder decided create /srv/app/",
            "file decided create /srv/app/conf",
            "line decided rewrite /srv/app/conf",
            "echo decided create /srv/echo",
            "mark decided adjust /srv/app/conf (mode 0600)"
        ]
    );
    (on_play(&lab, "plan", &[]).succeeds())
        .says("line, on 2 hosts: a, b\n  ~ rewrite /srv/app/conf\n")
        .says("     one\n    +two\n")
        .says("Handler mark, on 2 hosts")
        .says("Plan: 6 to add, 4 to change, 0 to remove, on 2 of 2 hosts.");
    on_play(&lab, "plan", &["--markdown"])
        .succeeds()
        .says("### line, on 2 hosts: a, b\n\n```diff\n~ rewrite");
    assert_eq!(tree(&lab, "a", "/srv"), before);
    assert_eq!(lab.sh("a", "find /root /home -name '*kspray*'"), "");
    lab.kspray(&["apply", "play.plan"]).succeeds();
    assert_eq!(lab.sh("b", "cat /srv/echo"), "one\ntwo\n");
}

#[test]
fn commands_and_all_that_rests_on_them_are_left_to_apply() {
    let lab = Lab::start(&["a", "b"]);
    write_play(
        &lab,
        "vars: {greeting: 'hello {{ hostvars.a.name.stdout }}'}
tasks:
- {name: real, command: echo known, check_mode: false, changed_when: false, register: known}
- {name: uses real, copy: {dest: /srv/known, content: '{{ known.stdout }}'}}
- {name: guarded, command: touch /srv/x, check_mode: '{{ ansible_check_mode }}', when: false}
- {name: ask, command: uname -n, changed_when: false, register: name, check_mode: '{{ ansible_check_mode }}'}
- {set_fact: {long: '{{ name.stdout | length > 0 }}'}}
- {name: through a variable, copy: {dest: /srv/greeting, content: '{{ greeting }}'}}
- {name: through a fact, file: {path: /srv/long, state: directory}, when: long, notify: follow}
- {name: through a loop, file: {path: '/srv/of-{{ item }}', state: touch}, loop: '{{ name.stdout_lines }}'}
- {name: through an include, include_tasks: '{{ name.stdout }}.yml'}
- {name: make, shell: echo made >/srv/made}
- {name: edit, lineinfile: {path: /srv/made, line: edited}}
- {name: clean, file: {path: /srv/long, state: absent}}
handlers:
- {name: follow, file: {path: /srv/followed, state: touch}}",
    );
    let included = "[{copy: {dest: /srv/included, content: x}}]";
    lab.project
        .write("a.yml", included)
        .write("b.yml", included);
    let tasks = planned(&lab, &[]);
    let undecided = [
        "ask",
        "through a variable",
        "through a fact",
        "through a loop",
        "through an include",
        "make",
        "edit",
        "follow",
    ];
    let mut expected = vec!["uses real expected create /srv/known".to_owned()];
    expected.extend(undecided.map(|name| format!("{name} undecided")));
    assert_eq!(outline(&tasks), expected);
    assert_eq!(tasks[2]["reason"], "it uses the result of `ask`");
    on_play(&lab, "plan", &[]).says("1 task where it follows `through a variable`, on 2 hosts");
    lab.kspray(&["apply", "play.plan"]).succeeds();
    assert_eq!(
        lab.sh("b", "cd /srv; cat greeting made; echo *"),
        "hello amade\nedited\nfollowed greeting included known made of-b\n"
    );
}

#[test]
fn a_sure_failure_is_told_and_no_plan_is_saved() {
    let lab = Lab::start(&["a"]);
    for (task, message) in [
        (
            "copy: {dest: /srv/no/file, content: x}",
            "Destination directory /srv/no does not exist",
        ),
        ("copy: {dest: /srv/file, content: '{{ typo }}'}", "typo"),
    ] {
        write_play(&lab, &format!("tasks: [{{{task}}}]"));
        on_play(&lab, "plan", &["-o", "play.plan"])
            .exits(2)
            .says("! fails")
            .says(message);
        assert!(!lab.project.path("play.plan").exists());
    }
    write_play(&lab, "tasks: [{include_tasks: none.yml}]");
    on_play(&lab, "plan", &[])
        .exits(2)
        .says("! fails")
        .says("none.yml");
    write_play(
        &lab,
        "tasks: [{block: [{fail: {}}], rescue: [{name: mend, copy: {dest: /srv/file, content: x}}]}]",
    );
    assert_eq!(
        outline(&planned(&lab, &[])),
        ["mend decided create /srv/file"]
    );
    on_play(&lab, "plan", &["--check"])
        .exits(5)
        .says("cannot be made with --check");
}

#[test]
fn a_plan_file_is_private_and_holds_no_secret() {
    let lab = Lab::start(&["a"]);
    lab.sh("a", "echo password=formerly-hush >/srv/conf");
    write_play(
        &lab,
        "tasks:
- {lineinfile: {path: /srv/conf, line: 'colour={{ colour }}'}}
- {copy: {dest: '/srv/{{ phrase }}', content: '{{ phrase }}'}, no_log: true}
- {copy: {dest: /srv/login, content: '{{ db_password }}'}}",
    );
    let given = [
        "-e",
        "colour=teal",
        "-ephrase=quite-hush",
        "--extra-vars={db_password: very-hush}",
    ];
    on_play(&lab, "plan", &[&given[..], &["-o", "play.plan"]].concat())
        .succeeds()
        .never_says("quite-hush");
    let saved = lab.project.read("play.plan");
    assert!(
        saved.starts_with("kspray plan 1\n") && !saved.contains("hush"),
        "{saved}"
    );
    assert_eq!(
        lab.project
            .path("play.plan")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    lab.kspray(&["apply", "play.plan"])
        .exits(5)
        .says("does not hold `phrase`");
    let apply = |secrets| lab.kspray(&["apply", "play.plan", "-e", secrets]);
    apply("phrase=quite-hush db_password=other")
        .exits(3)
        .says("the variable `db_password` has changed");
    apply("phrase=quite-hush db_password=very-hush")
        .succeeds()
        .changes(3);
}

#[test]
fn the_clock_and_chance_do_not_spoil_a_plan() {
    let lab = Lab::start(&["a"]);
    write_play(
        &lab,
        "tasks:
- {setup: {gather_subset: min}}
- {name: clock, copy: {dest: /srv/time, content: '{{ ansible_facts.date_time.iso8601_micro }}'}}
- {name: chance, copy: {dest: /srv/dice, content: \"{{ 1000000000 | random }}\\n\"}}
- {name: after chance, lineinfile: {path: /srv/dice, line: end}}",
    );
    let tasks = planned(&lab, &[]);
    let verdicts = [
        "clock decided create /srv/time",
        "chance expected create /srv/dice",
        "after chance expected rewrite /srv/dice",
    ];
    assert_eq!(outline(&tasks), verdicts);
    lab.kspray(&["apply", "play.plan"]).succeeds().changes(3);
    assert!(
        tasks[0]["diff"]
            .as_str()
            .unwrap()
            .contains(&lab.sh("a", "cat /srv/time"))
    );
}

#[test]
fn a_user_who_is_to_come_and_a_temporary_file_do_not_stop_a_plan() {
    let lab = Lab::start(&["a"]);
    write_play(
        &lab,
        "tasks:
- {name: user, user: {name: app, home: /srv/app}}
- {getent: {database: passwd, key: app}}
- {name: in the home, copy: {dest: '{{ ansible_facts.getent_passwd.app[4] }}/one', content: x}}
- {tempfile: {}, register: temporary}
- {name: checked, copy: {dest: /srv/conf, content: x, validate: 'cp %s {{ temporary.path }}'}}
- {name: as the user, copy: {dest: ~/two, content: x}, become_user: app}",
    );
    let lines = outline(&planned(&lab, &[]));
    assert_eq!(lines[1], "in the home expected create /srv/app/one");
    assert_eq!(
        lines[3..],
        ["checked expected create /srv/conf", "as the user undecided"]
    );
    lab.kspray(&["apply", "play.plan"]).succeeds().changes(5);
}

#[test]
fn relative_and_home_paths_on_the_controller_are_planned_and_undone() {
    let project = Project::new();
    project.write("sub/old", "was").write(
        "sub/play.yml",
        "- hosts: all
  connection: local
  gather_facts: false
  tasks:
  - {copy: {dest: 'out/{{ inventory_hostname }}/', src: old}}
  - {copy: {dest: ~/new, content: x}, run_once: true}
  - {stat: {path: ~/new}, register: new, run_once: true}
  - {copy: {dest: old, content: '{{ new.stat.exists }}'}, run_once: true}",
    );
    project
        .kspray(&["plan", "sub/play.yml", "-i", "a,b,", "-o", "plan"])
        .succeeds()
        .says("+True");
    project.kspray(&["apply", "plan"]).succeeds();
    assert_eq!(
        [project.read("sub/old"), project.read("sub/out/b/old")],
        ["True", "was"]
    );
    project
        .kspray(&["undo", "--yes"])
        .succeeds()
        .never_says("left");
    assert_eq!(project.read("sub/old"), "was");
    assert!(!project.path("sub/out").exists());
}
