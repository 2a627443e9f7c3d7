//! What recordings of Ansible cannot show: kspray's own module, diffs, jobs and pulled trees.

use super::{EQUIPPED, LEFTOVERS, SHELL_HOSTS, SHELLS, as_root};
use crate::support::{Lab, Project, Run};

const BUNDLE: &str = r#"
- file_bundle:
    dest: /srv/a b
    owner: ops
    directory_mode: "0750"
    files:
      - {path: conf/app, template: app.j2, vars: {n: 2}, mode: "0600"}
      - {path: "-odd 'é\n", content: "{{ text }}\n"}
      - {path: empty, state: directory}
      - {path: current, state: link, src: conf/app}
"#;

#[test]
fn a_bundle_is_checked_written_and_then_left_alone() {
    let lab = Lab::start(&SHELLS);
    lab.project.write("templates/app.j2", "n={{ n * 2 }}\n");
    let play = |args: &[&str]| lab.play_with(&as_root(BUNDLE), args).succeeds();
    play(&["-e", "text=one", "--check", "--diff"])
        .changes(1)
        .says("+one");
    assert_eq!(lab.sh("dash", "ls -A /srv"), "");
    play(&["-e", "text=one"]).changes(1);
    play(&["-e", "text=one"]).changes(0);
    play(&["-e", "text=two", "--diff"])
        .changes(1)
        .says("-one\n+two");
    for host in SHELL_HOSTS {
        let seen = lab.sh(host, &format!("cd '/srv/a b'; cat current ./-odd*; stat -c '%a %U' conf conf/app empty; {LEFTOVERS}"));
        assert_eq!(seen, "n=4\ntwo\n750 ops\n600 ops\n750 ops\n", "{host}");
    }
}

const JOBS: &str = r#"
- {shell: "until [ -e /srv/go ]; do sleep 0.1; done; echo done", async: 300, poll: 0, register: command}
- {script: wait.sh now, async: 300, poll: 0, register: script}
- meta: reset_connection
- {async_status: {jid: "{{ command.ansible_job_id }}"}, register: early}
- file: {path: /srv/go, state: touch}
- async_status: {jid: "{{ item.ansible_job_id }}"}
  loop: ["{{ command }}", "{{ script }}"]
  register: late
  until: late.finished
  retries: 200
  delay: 0.2
- {async_status: {jid: "{{ item.ansible_job_id }}", mode: cleanup}, loop: ["{{ command }}", "{{ script }}"]}
- assert: {that: ["not early.finished", "late.results | map(attribute='stdout') | map('trim') | list == ['done', 'now']"]}
"#;

#[test]
fn jobs_outlive_their_connection() {
    let lab = Lab::start(&SHELLS);
    lab.project.write(
        "files/wait.sh",
        "#!/bin/sh\nuntil [ -e /srv/go ]; do sleep 0.1; done; [ -e \"$0\" ] && echo \"$1\"\n",
    );
    lab.play(&as_root(JOBS)).succeeds();
    for host in SHELL_HOSTS {
        assert_eq!(
            lab.sh(host, &format!("ls -A /root/.ansible_async; {LEFTOVERS}")),
            "",
            "{host}"
        );
    }
}

#[test]
fn a_pulled_tree_stays_inside_its_target() {
    let lab = Lab::start(&SHELLS);
    lab.project.write("outside/file", "mine");
    let outside = lab.project.path("outside").display().to_string();
    let play = as_root(
        "- synchronize: {mode: pull, src: /srv/tree/, dest: 'got/{{ inventory_hostname }}', delete: true}",
    );
    let on_all = |script: &str| SHELL_HOSTS.map(|host| lab.sh(host, script));
    on_all(&format!(
        "mkdir -p /srv/tree/sub; cd /srv/tree; echo one >'sub/-a b\né'; ln 'sub/-a b\né' twin; echo x >gone; ln -s {outside} way"
    ));
    lab.play_with(&play, &["--check"]).succeeds().changes(1);
    assert!(!lab.project.path("got").exists());
    lab.play(&play).succeeds().changes(1);
    lab.play(&play).succeeds().changes(0);

    // What was a link on the controller is now a folder on the host.
    on_all("cd /srv/tree; rm way gone; mkdir way; echo theirs >way/file; chmod 4755 way/file");
    lab.play(&play).succeeds().changes(1);
    for host in SHELL_HOSTS {
        let look = "cat sub/* twin way/file; stat -c %a way/file; ls";
        let seen = Run::of(
            lab.project
                .command("sh")
                .args(["-ec", &format!("cd got/{host}; {look}")]),
        )
        .succeeds();
        assert_eq!(
            seen.stdout, "one\none\ntheirs\n755\nsub\ntwin\nway\n",
            "{host}"
        );
    }

    // A host whose tar sends other members than those asked for.
    on_all(
        r#"cd /srv/tree; echo more >>twin; mkdir -p /srv/outside /srv/bin; echo theirs >/srv/outside/file"#,
    );
    lab.sh("dash", "tar -cPf /srv/odd.tar --transform 's,^,../../,' -C /srv outside/file; printf '#!/bin/sh\\ncat /srv/odd.tar' >/usr/local/bin/tar; chmod +x /usr/local/bin/tar");
    lab.play(&play)
        .exits(2)
        .says("`./../../outside/file`, which was not asked for")
        .counts("bash", "changed=1 failed=0");
    assert_eq!(lab.project.read("outside/file"), "mine");
}

#[test]
fn a_tree_goes_from_one_host_to_another() {
    let lab = Lab::start(&["a", "b:busybox"]);
    lab.sh(
        "a",
        "mkdir -p /srv/tree/sub; echo one >/srv/tree/sub/file; chmod 600 /srv/tree/sub/file",
    );
    let play = as_root("- {synchronize: {src: /srv/tree, dest: /srv}, delegate_to: a}");
    lab.play_with(&play, &["--limit", "b"])
        .succeeds()
        .changes(1);
    lab.play_with(&play, &["--limit", "b"])
        .succeeds()
        .changes(0);
    assert_eq!(
        lab.sh("b", "cd /srv/tree/sub; cat file; stat -c %a file"),
        "one\n600\n"
    );
}

#[test]
fn names_that_are_not_utf8_can_be_found_changed_and_removed() {
    let lab = Lab::start(&SHELLS);
    for host in SHELL_HOSTS {
        lab.sh(
            host,
            r"mkdir /srv/tree; echo x >/srv/tree/$(printf 'caf\351')",
        );
    }
    let tasks = "- file: {path: /srv/tree, recurse: true, owner: ops}
- copy: {src: /srv/tree/, dest: /srv/copy, remote_src: true}
- {find: {paths: /srv/tree, get_checksum: true, contains: x}, register: found}
- assert: {that: [found.files.0.pw_name == 'ops', found.files.0.checksum is defined]}
- file: {path: '{{ found.files.0.path }}', state: absent}";
    lab.play(&as_root(tasks)).succeeds().changes(3);
    for host in SHELL_HOSTS {
        assert_eq!(
            lab.sh(host, r"ls /srv/tree; cat /srv/copy/$(printf 'caf\351')"),
            "x\n"
        );
    }
}

#[test]
fn hosts_that_edit_one_file_lose_no_line() {
    let project = Project::new();
    let play = "- {hosts: all, gather_facts: false, tasks: [{lineinfile: {path: list, line: '{{ inventory_hostname }}', create: true}, delegate_to: localhost}]}";
    project
        .write("hosts.ini", "host[1:20]\n")
        .write("play.yml", play);
    project
        .kspray(&["run", "play.yml", "-i", "hosts.ini"])
        .succeeds();
    assert_eq!(project.read("list").lines().count(), 20);
}

#[test]
fn each_result_of_a_loop_has_its_arguments() {
    let play = "- hosts: all
  gather_facts: false
  tasks:
  - {stat: {dest: '{{ item }}'}, loop: [a, b], register: seen}
  - assert: {that: [seen.results.1.invocation.module_args.path == 'b', seen.results.1.invocation.module_args.get_checksum]}";
    Project::new()
        .play_with(play, &["-v", "--ansible-version", "2.19"])
        .succeeds()
        .never_says("module_args");
}

const FORMATS: &str = r#"
- archive: {path: /srv/tree, dest: "/srv/tree.{{ item }}", format: "{{ item }}"}
  loop: [gz, bz2, xz, zip, tar]
- {file: {path: "/srv/{{ item }}", state: directory}, loop: [gz, bz2, xz, zip, tar]}
- unarchive: {src: "/srv/tree.{{ item }}", dest: "/srv/{{ item }}", remote_src: true}
  loop: [gz, bz2, xz, zip, tar]
- git: {repo: /srv/tree, dest: /srv/signed, verify_commit: true, gpg_allowlist: ["{{ signer }}"]}
"#;

#[test]
fn archives_of_each_format_and_signed_commits() {
    let lab = Lab::start(&[EQUIPPED]);
    let signer = lab.sh(
        "equipped",
        "export HOME=/root; git init -q /srv/tree; cd /srv/tree; echo one >'a é'; git add .
        gpg -q --batch --passphrase '' --quick-generate-key test@example.org ed25519 2>/dev/null
        git -c user.name=Test -c user.email=test@example.org -c user.signingkey=test@example.org commit -qS -m one
        git log --format=%GF; gpgconf --kill all",
    );
    let play =
        |signer: &str| lab.play_with(&as_root(FORMATS), &["-e", &format!("signer={signer}")]);
    play("0000").exits(2).says("not in `gpg_allowlist`");
    assert_eq!(
        lab.sh(
            "equipped",
            "cd /srv; cat */tree/a*; ls signed; rm -r signed"
        ),
        "one\n".repeat(5)
    );
    play(signer.trim()).succeeds().changes(1);
    play(signer.trim()).succeeds().changes(0);
}

const BESIDE: &str = r#"
- {wait_for: {path: /srv/go}, async: 300, poll: 0, register: job}
- {async_status: {jid: "{{ job.ansible_job_id }}"}, register: early, failed_when: early.finished}
- command: touch /srv/go
- {async_status: {jid: "{{ job.ansible_job_id }}"}, register: late, until: late.finished, retries: 200, delay: 0.2}
- {lineinfile: {path: /srv/go, line: last, validate: "sh -c 'sleep 1' %s"}, async: 300, poll: 0}
"#;

#[test]
fn a_built_in_modules_job_runs_beside_later_tasks_and_is_awaited() {
    let lab = Lab::start(&["a"]);
    lab.play(&as_root(BESIDE)).succeeds();
    assert_eq!(lab.sh("a", "cat /srv/go"), "last\n");
}

#[test]
fn a_skipped_task_costs_no_long_read_and_a_due_one_reads_all() {
    let lab = Lab::start(&SHELLS);
    for host in SHELL_HOSTS {
        lab.sh(host, "truncate -s 1000G /srv/huge; head -c 3000000 /dev/zero >/srv/large; cp /srv/large /srv/text; printf '\\nend\\n' >>/srv/text");
    }
    let tasks = r#"
- {stat: {path: /srv/absent}, register: flag}
- {stat: {path: /srv/huge}, when: flag.stat.exists}
- {copy: {dest: /srv/huge, content: x}, when: flag.stat.exists}
- {stat: {path: /srv/large}, register: large, failed_when: false}
- {lineinfile: {path: /srv/text, line: end, state: absent}}
- assert: {that: large.stat.checksum == ('\0' * 3000000) | hash('sha1')}
"#;
    lab.play(&as_root(tasks)).succeeds().changes(1);
}
