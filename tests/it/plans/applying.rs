//! `apply` refuses whatever is not as it was planned.

use super::{planned, tree, write_play};
use crate::support::Lab;

const TASKS: &str = "tasks:
- {copy: {dest: /srv/first, src: source}}
- {lineinfile: {path: /srv/conf, line: '{{ line }}'}}
- {file: {path: /srv/right, mode: '644'}}
- {group: {name: staff, state: present}}";

#[test]
fn any_difference_is_named_before_the_first_write() {
    let lab = Lab::start(&["a", "b"]);
    let inventory = lab.project.read("inventory.yaml");
    let reset = || {
        write_play(&lab, TASKS);
        (lab.project
            .write("source", "one")
            .write("group_vars/all.yml", "line: new"))
        .write("inventory.yaml", &inventory);
        for host in ["a", "b"] {
            lab.sh(
                host,
                "cd /srv; echo old >conf; touch right; chown 0 right; chmod 644 right; groupmod -g 50 staff",
            );
        }
    };
    reset();
    planned(&lab, &[]);
    let on_b = |script: &'static str| Box::new(|| drop(lab.sh("b", script))) as Box<dyn Fn()>;
    let write = |name: &'static str, text: String| {
        let project = &lab.project;
        Box::new(move || {
            project.write(name, &text);
        }) as Box<dyn Fn()>
    };
    for (change, message) in [
        (on_b("echo odd >/srv/conf"), "b: /srv/conf has changed"),
        (on_b("chown ops /srv/right"), "b: /srv/right has changed"),
        (
            on_b("groupmod -g 555 staff"),
            "b: the group entry of staff has changed",
        ),
        (
            write("source", "two".into()),
            "a: `copy` would now do something else",
        ),
        (
            write("group_vars/all.yml", "line: other".into()),
            "group_vars/all.yml has changed",
        ),
        (
            write(
                "inventory.yaml",
                inventory.replace("\"b\"", "\"c\"").replace(" b:", " c:"),
            ),
            "the inventory has changed",
        ),
        (
            write("play.yml", "[{hosts: all, tasks: []}]".into()),
            "play.yml has changed",
        ),
    ] {
        change();
        let before = tree(&lab, "a", "/srv");
        lab.kspray(&["apply", "play.plan"]).exits(3).says(message);
        assert_eq!(tree(&lab, "a", "/srv"), before);
        reset();
    }
    lab.kspray(&["apply", "play.plan", "-e", "line=other"])
        .exits(3)
        .says("the variable `line` is new");
    lab.kspray(&["apply", "play.plan"]).succeeds().changes(2);
    lab.kspray(&["apply", "play.plan"])
        .exits(3)
        .says("/srv/first has changed");
    lab.kspray(&["apply", "play.yml"])
        .exits(1)
        .says("play.yml is not a plan");
}

#[test]
fn a_decided_task_makes_no_change_that_was_not_shown() {
    let lab = Lab::start(&["a"]);
    lab.sh("a", "echo right >/srv/conf");
    // The command claims to change nothing.
    write_play(
        &lab,
        "tasks:
- {shell: echo wrong >/srv/conf, changed_when: false}
- {copy: {dest: /srv/conf, content: \"right\\n\"}}",
    );
    planned(&lab, &[]);
    lab.kspray(&["apply", "play.plan"])
        .exits(2)
        .says("this is not in the plan, and was not done: rewrite /srv/conf");
    assert_eq!(lab.sh("a", "cat /srv/conf"), "wrong\n");
}
