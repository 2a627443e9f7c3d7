//! How many round trips common work takes, and what look-ahead must never do.

use serde_json::Value;

use super::round_trips;
use crate::support::{Lab, Run};

fn play(lab: &Lab, tasks: &str, flags: &[&str]) -> Run {
    let head = "- hosts: all\n  gather_facts: false\n  tasks:\n";
    let flags = [flags, &["--profile"]].concat();
    lab.play_with(&format!("{head}{tasks}"), &flags).succeeds()
}

#[test]
fn requests_are_few() {
    let lab = Lab::start(&["a", "b:busybox"]);
    a_loop_is_one_probe_and_one_write(&lab);
    converged_tasks_share_a_probe(&lab);
    what_is_not_due_is_not_evaluated(&lab);
    look_ups_run_in_their_turn_wherever_they_stand(&lab);
    a_generated_include_is_read_when_it_is_due(&lab);
    the_trace_has_tasks_and_requests(&lab);
    new_files_of_a_loop_are_placed_together(&lab);
}

fn a_loop_is_one_probe_and_one_write(lab: &Lab) {
    let tasks = "
    - copy: {content: 'file {{ item }}', dest: '/tmp/loop-{{ item }}', mode: '0640'}
      loop: '{{ range(50) | list }}'
      register: copied
    - assert: {that: 'copied.results[49].size == 7'}";
    assert_eq!(round_trips(&play(lab, tasks, &[]).changes(1)), 2 * 2);
    assert_eq!(
        lab.sh("b", "cat /tmp/loop-7; stat -c %a /tmp/loop-7"),
        "file 7640\n"
    );
    assert_eq!(round_trips(&play(lab, tasks, &[]).changes(0)), 2);
    assert_eq!(round_trips(&play(lab, tasks, &["--no-look-ahead"])), 2 * 50);
}

fn new_files_of_a_loop_are_placed_together(lab: &Lab) {
    let task = |folder: &str, owner: &str| {
        format!(
            r#"
    - copy: {{content: '{{{{ item }}}}', dest: '{folder}/{{{{ item }}}}', mode: '0640', owner: {owner}}}
      loop: [-rf, .hidden, "it's *", "two\nlines", plain]
      become: true"#
        )
    };
    for host in ["a", "b"] {
        lab.sh(
            host,
            "mkdir /srv/new; chgrp ops /srv/new; chmod 2775 /srv/new; ln -s /srv/new /tmp/way",
        );
    }
    let tasks = task("/tmp/way", "ops");
    assert_eq!(round_trips(&play(lab, &tasks, &[]).changes(1)), 2 * 2);
    let state = "cd /srv/new; find . -mindepth 1 -exec stat -c '%a %U %G' {} +; cat ./-rf";
    for host in ["a", "b"] {
        assert_eq!(lab.sh(host, state), "640 ops ops\n".repeat(5) + "-rf");
    }
    lab.kspray(&["undo", "--yes"]).succeeds();
    assert_eq!(lab.sh("a", "ls -A /srv/new"), "");

    let refused = format!("- hosts: a\n  tasks:{}", task("/srv/new", "no-such-user"));
    lab.play(&refused)
        .exits(2)
        .says("cannot write /srv/new/plain");
    assert_eq!(lab.sh("a", "ls -A /srv/new"), "");
}

fn converged_tasks_share_a_probe(lab: &Lab) {
    let part = "
- file: {path: '/tmp/part-{{ item }}', state: directory}
- stat: {path: '/tmp/part-{{ item }}/old'}
  register: old
- copy: {content: x, dest: '/tmp/part-{{ item }}/new'}
  when: not old.stat.exists";
    lab.project.write("part.yml", part);
    let tasks = "    - {include_tasks: part.yml, loop: [1, 2, 3, 4]}";
    play(lab, tasks, &["--limit", "a"]).changes(8);
    // It takes one. Reads expire after a second, which a busy machine can take.
    assert!(round_trips(&play(lab, tasks, &["--limit", "a"]).changes(0)) <= 4);
}

fn what_is_not_due_is_not_evaluated(lab: &Lab) {
    lab.project.write(
        "count.j2",
        "{{ lookup('pipe', 'echo template >>evaluated') }}",
    );
    let tasks = r#"
    - stat: {path: /nowhere}
      register: seen
    - copy: {content: "{{ lookup('pipe', 'echo skipped >>evaluated') }}", dest: /tmp/never}
      when: seen.stat.exists
    - file: {path: /tmp/never, state: absent}
      become: true
      when: seen.stat.exists
    - template: {src: count.j2, dest: "/tmp/counted-{{ item }}"}
      loop: [1, 2]"#;
    play(lab, tasks, &["--limit", "a"]).changes(1);
    assert_eq!(lab.project.read("evaluated"), "template\ntemplate\n");
    assert_eq!(lab.sudo_log("a"), "");
}

fn look_ups_run_in_their_turn_wherever_they_stand(lab: &Lab) {
    let logged = |place: &str, value: &str| {
        format!(r#""{{{{ lookup('pipe', 'echo {place} >>order; echo {value}') }}}}""#)
    };
    let variables = format!(
        "hidden: {}\nansible_port: {}",
        logged("hostvars", "x"),
        logged("port", "22")
    );
    (lab.project.write("host_vars/b.yml", variables))
        .write(
            "outer.yml",
            format!("- import_tasks: {}", logged("import", "inner.yml")),
        )
        .write("inner.yml", "- stat: {path: /inner}");
    let keywords = [
        "delegate_to: b".into(),
        "when: hostvars.b.hidden == 'x'".into(),
        r#"changed_when: "lookup('pipe', 'echo changed_when >>order') == 'x'""#.into(),
        format!("delegate_to: {}", logged("delegate", "a")),
        format!("delegate_to: a, no_log: {}", logged("no_log", "false")),
        format!("environment: {{A: {}}}", logged("environment", "a")),
        format!("become_user: {}, become: true", logged("become", "root")),
        format!(
            "module_defaults: {{stat: {{follow: {}}}}}",
            logged("defaults", "true")
        ),
    ];
    let mark = format!(
        "    - file: {{path: /tmp/mark, state: absent}}\n      notify: {}\n      loop: [1]\n",
        logged("mark", "none")
    );
    let mut tasks = String::new();
    for (keyword, each) in itertools::iproduct!(keywords, ["", ", loop: [1, 2, 3]"]) {
        tasks += &format!("{mark}    - {{stat: {{path: /nowhere}}, {keyword}{each}}}\n");
    }
    tasks += &format!("{mark}    - include_tasks: outer.yml");
    let [ahead, plain] = [&[][..], &["--no-look-ahead"]].map(|flag| {
        lab.project.write("order", "");
        play(lab, &tasks, &[flag, &["--limit", "a"]].concat());
        lab.project.read("order")
    });
    assert_eq!(ahead, plain);
    assert!(plain.ends_with("mark\nimport\n"), "{plain}");
    lab.project.write("host_vars/b.yml", "");
}

fn a_generated_include_is_read_when_it_is_due(lab: &Lab) {
    lab.project.write("generated.yml", "- debug: {msg: stale}");
    let tasks = "
    - stat: {path: /nowhere}
    - copy: {content: '- debug: {msg: fresh}', dest: '{{ playbook_dir }}/generated.yml'}
      delegate_to: localhost
    - include_tasks: generated.yml";
    play(lab, tasks, &["--limit", "a"])
        .says("fresh")
        .never_says("stale");
}

fn the_trace_has_tasks_and_requests(lab: &Lab) {
    play(
        lab,
        "    - {name: Say \"hi\", command: echo hi}",
        &["--trace", "trace.json"],
    );
    let trace: Value = serde_json::from_str(&lab.project.read("trace.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let named = |name: &str| -> Vec<_> { events.iter().filter(|it| it["name"] == name).collect() };
    let span = |event: &Value| {
        let start = event["ts"].as_u64().unwrap();
        (start, start + event["dur"].as_u64().unwrap())
    };
    assert_eq!(named("thread_name").len(), 2);
    let (tasks, requests) = (named("Say \"hi\""), named("round trip"));
    assert_eq!((tasks.len(), requests.len()), (2, 2));
    for task in tasks {
        let request = requests.iter().find(|it| it["tid"] == task["tid"]).unwrap();
        assert!(span(task).0 <= span(request).0 && span(request).1 <= span(task).1);
    }
}
