use serde_json::{Value, json};

use crate::support::{Project, Run};

const MIXED: &str = r#"
- name: Mixed
  hosts: all
  gather_facts: false
  tasks:
    - {name: Speaks, shell: "echo one; printf two"}
    - {name: Hidden, command: echo hunter2, no_log: true}
    - {name: Loops, debug: {msg: {1: "{{ item }}"}}, loop: [x]}
    - {name: Skips, debug: , when: false}
    - {name: Breaks <here>, shell: "printf 'no \\033[2J& luck' >&2; exit 3"}
"#;

fn on_many_hosts(project: &Project, playbook: &str, flags: &[&str]) -> Run {
    project
        .write("hosts.ini", "h[1:9] ansible_connection=local\n")
        .write("play.yml", playbook);
    project.kspray(&[&["run", "play.yml", "-i", "hosts.ini"], flags].concat())
}

#[test]
fn json_lines_are_versioned_and_hold_every_result() {
    let run = Project::new()
        .play_with(MIXED, &["--output", "json"])
        .exits(2)
        .never_says("hunter2");
    let lines: Vec<Value> = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(lines.iter().all(|line| line["version"] == 1), "{run}");
    let results: Vec<_> = lines
        .iter()
        .filter(|line| line["event"] == "result")
        .collect();
    let statuses: Vec<_> = results.iter().map(|line| &line["status"]).collect();
    assert_eq!(statuses, ["changed", "changed", "ok", "skipped", "failed"]);
    assert_eq!(
        (&results[4]["result"]["rc"], &results[4]["line"]),
        (&json!(3), &json!(10))
    );
    assert_eq!(lines.last().unwrap()["hosts"]["localhost"]["changed"], 2);
}

#[test]
fn a_junit_report_is_well_formed_whatever_a_host_says() {
    let project = Project::new();
    project
        .play_with(MIXED, &["--junit", "report.xml"])
        .exits(2)
        .says("PLAY RECAP");
    let script = "import xml.etree.ElementTree as E; s = E.parse('report.xml').find('testsuite'); \
        print(*(s.get(k) for k in ('name', 'tests', 'failures', 'skipped')), s[-1].get('name'), s[-1][0].text)";
    let read = Run::of(project.command("python3").args(["-c", script]));
    read.succeeds()
        .says("Mixed 5 1 1 Breaks <here>")
        .says("& luck");
}

#[test]
fn a_failure_shows_host_task_place_and_stderr_but_no_escapes() {
    let run = Project::new()
        .play(MIXED)
        .exits(2)
        .says("fatal: [localhost]")
        .says("TASK [Breaks <here>]");
    run.says("play.yml:10:")
        .says("stderr: no \\u001b[2J& luck")
        .never_says("\u{1b}");
}

#[test]
fn follow_prints_lines_except_under_no_log() {
    let run = Project::new().play_with(MIXED, &["--follow", "-vvvv"]);
    run.says("localhost | one\nlocalhost | two\nchanged: [localhost]")
        .never_says("hunter2");
}

#[test]
fn the_same_failure_on_many_hosts_is_spelt_out_once() {
    let playbook =
        "[{hosts: all, gather_facts: false, tasks: [{fail: {msg: \"{{ 'disk' ~ ' full' }}\"}}]}]";
    let run = on_many_hosts(&Project::new(), playbook, &[]).exits(2);
    assert_eq!(run.stdout.matches("error: disk full").count(), 1, "{run}");
    assert_eq!(run.stdout.matches("the same as on h").count(), 8, "{run}");
}

#[test]
fn a_dry_run_ends_with_each_change_once() {
    let playbook = r#"[{hosts: all, gather_facts: false, tasks: [{name: Page, copy: {dest: page, content: "{{ inventory_hostname == 'h9' }}\n"}}]}]"#;
    let run = on_many_hosts(&Project::new(), playbook, &["--check", "--diff"]).succeeds();
    let (_, summary) = run.stdout.split_once("CHANGE SUMMARY").unwrap();
    assert!(
        summary.contains("Page, on 8 hosts: h1, h2,") && summary.contains("Page, on 1 host: h9"),
        "{run}"
    );
    assert_eq!(summary.matches("+False").count(), 1, "{run}");
}

#[test]
fn the_live_display_gives_a_line_for_each_task() {
    let run = Project::new()
        .play_with(MIXED, &["--output", "live"])
        .exits(2);
    run.says("● Speaks  changed: localhost")
        .says("✗ Breaks <here>  failed: localhost")
        .never_says("Skips");
}

#[test]
fn the_live_display_shows_output_only_when_asked() {
    let lab = crate::support::Lab::start(&["a"]);
    let play = "[{hosts: all, gather_facts: false, tasks: [{shell: 'echo tok$((6*7))en; sleep 1', register: token}]}]";
    lab.project.write("play.yml", play);
    let shown = |flags| {
        let line = format!(
            "stty cols 120 rows 40; {} run play.yml -i inventory.yaml {flags}",
            crate::support::KSPRAY
        );
        let mut command = lab.command("script");
        crate::support::Run::of(
            command
                .env("TERM", "xterm")
                .args(["-qec", &line, "/dev/null"]),
        )
        .succeeds()
    };
    shown("").says("●").never_says("tok42en");
    shown("--follow").says("tok42en");
}

#[test]
fn masking_leaves_names_whole_for_programs() {
    let project = Project::new();
    project.write("password", "localhost\n");
    for (format, name) in [
        ("json", r#""host":"localhost""#),
        ("junit", r#"classname="localhost""#),
    ] {
        let flags = ["--become-password-file", "password", "--output", format];
        project.play_with(MIXED, &flags).exits(2).says(name);
    }
}

#[test]
fn a_secret_is_masked_in_every_format() {
    let project = Project::new();
    project.write("password", "cor\"rect horse\n");
    let playbook = "[{hosts: all, gather_facts: false, tasks: [{shell: 'cat password; cat password >&2; false'}]}]";
    for format in ["plain", "live", "json", "junit"] {
        let flags = [
            "--become-password-file",
            "password",
            "--follow",
            "-vvv",
            "--output",
            format,
        ];
        project
            .play_with(playbook, &flags)
            .exits(2)
            .says("********")
            .never_says("rect horse");
    }
}

#[test]
fn failures_go_to_stderr_when_a_setting_says_so() {
    let project = Project::new();
    project.write("ansible.cfg", "[defaults]\ndisplay_failed_stderr = true\n");
    let run = project
        .play("[{hosts: all, gather_facts: false, tasks: [fail: ]}]")
        .exits(2);
    assert!(
        run.stderr.contains("fatal:") && !run.stdout.contains("fatal:"),
        "{run}"
    );
}
