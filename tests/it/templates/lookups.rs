//! The look-ups that write files or use the network, and the errors that templates give.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;

use crate::support::Project;

#[test]
fn all_hosts_get_one_stored_password() {
    let project = Project::new();
    project.write(
        "play.yml",
        r#"[{hosts: all, gather_facts: no, tasks: [copy: {
             content: "{{ lookup('password', 'kept/db length=12') }} {{ lookup('password', 'kept/db encrypt=md5_crypt') }}",
             dest: "{{ playbook_dir }}/{{ inventory_hostname }}"}]}]"#,
    );
    let run = || {
        project
            .kspray(&[
                "run",
                "play.yml",
                "-i",
                "a,b,c,",
                "-c",
                "local",
                "--diff",
                "--ansible-version",
                "2.19",
            ])
            .succeeds()
    };
    let first = run().changes(1);
    run().changes(0);
    let stored = project.read("kept/db");
    let (password, salt) = stored.trim_end().split_once(" salt=").unwrap();
    assert_eq!(password.len(), 12);
    first.never_says(password);
    assert!(
        project
            .read("a")
            .starts_with(&format!("{password} $1${salt}$"))
    );
    assert_eq!(project.read("a"), project.read("c"));
    assert_eq!(
        project
            .path("kept/db")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn url_fetches_with_a_login() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let site = format!("site=http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let status = if head.iter().any(|line| line.ends_with("Basic b3BzOndvcmQ=")) {
                200
            } else {
                401
            };
            write!(
                stream,
                "HTTP/1.1 {status} \r\ncontent-length: 4\r\nconnection: close\r\n\r\na\nb\n"
            )
            .unwrap();
        }
    });
    let play = r#"
- hosts: all
  gather_facts: no
  tasks:
    - assert:
        that:
          - q('url', site, username='ops', password='word') == ['a', 'b']
          - lookup('url', site, headers={'Authorization':'Basic b3BzOndvcmQ='}, split_lines=false) | length == 4
    - debug: msg={{ lookup('url', site) }}
"#;
    Project::new()
        .play_with(play, &["-e", &site])
        .exits(2)
        .counts("localhost", "ok=1")
        .says("401");
}

#[test]
fn an_undefined_variable_has_its_place_and_the_nearest_name() {
    let project = Project::new();
    project.write("t.j2", "one\n{{ listen_prot }}\n");
    let play = |task: &str| {
        format!(
            "- hosts: all\n  gather_facts: no\n  vars: {{listen_port: 1, app: {{name: x}}}}\n  tasks:\n    - {task}\n"
        )
    };
    for (task, place, nearest) in [
        (
            "debug: {msg: '{{ listen_prot }}'}",
            "play.yml:5",
            "listen_port",
        ),
        (
            "{debug: , when: listen_prot > 1}",
            "play.yml:5",
            "listen_port",
        ),
        (
            "debug: {msg: '{{ app.nme | upper }}'}",
            "play.yml:5",
            "name",
        ),
        ("template: {src: t.j2, dest: out}", "t.j2:2", "listen_port"),
    ] {
        project
            .play(&play(task))
            .exits(2)
            .says(place)
            .says(&format!("did you mean `{nearest}`?"));
    }
}

#[test]
fn jinja2_native_reads_literals_back_in_2_18() {
    let project = Project::new();
    project.write("ansible.cfg", "[defaults]\njinja2_native = true\n");
    let play = r#"
- hosts: all
  gather_facts: no
  vars:
    all: ["{{ 1 + 1 }}", "{{ '1' }}", "{{ 1 | string }}", "{{ 1 }}{{ 2 }}", "{{ 0 }}{{ 7 }}", "{{ [1] | to_json }}", "{{ 'true' }}"]
  tasks:
    - assert: {that: "all == [2, 1, '1', 12, '07', '[1]', 'true']"}
"#;
    project
        .play_with(play, &["--ansible-version", "2.18"])
        .succeeds();
}

#[test]
fn a_lenient_look_up_in_a_condition_warns_only_of_its_own_failure() {
    for (condition, warnings) in [
        ("lookup('env', 'HOME', errors='warn') | length > 0", 0),
        ("lookup('env', 'HOME', errors='ignore') is not none", 0),
        ("lookup('vars', 'nope', errors='ignore') is none", 0),
        ("lookup('vars', 'nope', errors='warn') is none", 1),
    ] {
        let task = format!(r#"{{debug: , when: "{condition}"}}"#);
        let play = format!("[{{hosts: all, gather_facts: no, tasks: [{task}]}}]");
        let run = Project::new().play(&play).counts("localhost", "ok=1");
        assert_eq!(run.stderr.matches("WARNING").count(), warnings, "{run}");
    }
}
