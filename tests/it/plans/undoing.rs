//! `undo` and `history`.

use std::time::Duration;

use rustix::process::Signal;

use super::{on_play, outline, planned, tree, write_play};
use crate::support::{Lab, Run};

fn undo(lab: &Lab, more: &[&str]) -> Run {
    lab.kspray(&[&["undo", "--yes"], more].concat())
}

#[test]
fn runs_are_taken_back_in_turn_and_later_edits_are_respected() {
    let lab = Lab::start(&["a", "b"]);
    let conf = |host| lab.sh(host, "cat /srv/conf");
    write_play(
        &lab,
        "tasks:
- {name: write, copy: {dest: /srv/conf, content: '{{ word }}'}}
- {name: mark, copy: {dest: '/srv/{{ word }}', content: x}}
- {name: greet, command: echo hello}",
    );
    for word in ["word=one", "word=two"] {
        on_play(&lab, "run", &["-e", word]).succeeds();
    }
    on_play(&lab, "run", &["-e", "word=three", "--check"]).succeeds();
    let history = lab.kspray(&["history"]).succeeds().stdout;
    let ids = Vec::from_iter(
        history
            .lines()
            .skip(1)
            .map(|line| line.split(' ').next().unwrap()),
    );
    assert_eq!(ids.len(), 2, "{history}");
    lab.kspray(&["history", "show", ids[0]])
        .succeeds()
        .says("write, on 2 hosts: a, b\n  ~ rewrite /srv/conf");

    undo(&lab, &[ids[1]])
        .exits(3)
        .says("! /srv/conf has changed since");
    lab.kspray(&["undo"]).exits(5).says("add --yes");
    lab.kspray(&["undo", "--check"])
        .succeeds()
        .says("? cannot take back `greet`");
    let mut asked = lab.on_terminal("undo");
    asked.awaits("Undo this?").types("n\n");
    asked.ends().exits(1);
    assert_eq!([conf("a"), conf("b")], ["two", "two"]);

    undo(&lab, &["--limit", "a"]).succeeds();
    assert_eq!([conf("a"), conf("b")], ["one", "two"]);
    lab.kspray(&["history"]).says("partly undone");
    lab.sh("b", "printf own >/srv/conf");
    undo(&lab, &[]).exits(3);
    undo(&lab, &["--keep-changed"]).succeeds();
    assert_eq!(lab.sh("b", "cd /srv; cat conf; echo *"), "ownconf one\n");
    undo(&lab, &["--limit", "a"]).succeeds();
    assert_eq!(lab.sh("a", "ls /srv; find /root -name '*kspray*'"), "");
}

#[test]
fn old_contents_are_private_complete_and_never_secret() {
    let lab = Lab::start(&["a:packages=acl+attr+libcap2-bin"]);
    lab.sh(
        "a",
        "cd /srv; echo old | tee acl twin >/home/ops/own; echo former-hush >secret; ln twin other; chown ops /home/ops/own
        setfacl -m u:ops:rw acl; setfattr -n user.note -v kept acl; truncate -s 300M large",
    );
    let extras = || {
        lab.sh(
            "a",
            "cd /srv; getfacl acl; getfattr -d acl; stat -c %h twin; cat /home/ops/own",
        )
    };
    let before = extras();
    write_play(
        &lab,
        "tasks:
- {file: {path: '/srv/{{ item }}', state: absent}, loop: [acl, large]}
- {copy: {dest: /srv/twin, content: new}}
- {copy: {dest: own, content: new}, become: false}
- {name: hide, copy: {dest: /srv/secret, content: new-hush}, no_log: true}",
    );
    on_play(&lab, "run", &[]).succeeds();
    let kept =
        "stat -c '%U %a' /root/.kspray_undo /home/ops/.kspray_undo; grep -rl hush /root /home || :";
    assert_eq!(lab.sh("a", kept), "root 700\nops 700\n");
    let search = lab
        .command("grep")
        .args(["-r", "hush"])
        .arg(lab.home())
        .arg(lab.project.root())
        .arg("-l")
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&search.stdout).lines().count(),
        1,
        "only the playbook has it"
    );
    (undo(&lab, &[]).succeeds())
        .says("cannot take back /srv/large: the host had no room")
        .says("cannot take back what `hide` changed: what `no_log` tasks replace is not kept");
    assert_eq!(extras(), before);
    assert_eq!(lab.sh("a", "cat /srv/secret"), "new-hush");

    lab.project.write("ansible.cfg", "[kspray]\nundo = false\n");
    on_play(&lab, "run", &[]).succeeds();
    assert_eq!(lab.sh("a", "find /root /home -name '*kspray*'"), "");
    undo(&lab, &[]).exits(1).says("no run in this folder");
}

#[test]
fn a_file_that_is_hashed_while_it_is_sent_is_taken_back_unless_edited() {
    let lab = Lab::start(&["a"]);
    lab.sh("a", "printf old >/srv/large");
    let source = std::fs::File::create(lab.project.root().join("large")).unwrap();
    source.set_len(65 << 20).unwrap();
    write_play(&lab, "tasks: [{copy: {src: large, dest: /srv/large}}]");
    on_play(&lab, "run", &[]).succeeds();

    lab.sh("a", "echo >>/srv/large");
    undo(&lab, &[])
        .exits(3)
        .says("/srv/large has changed since");
    lab.sh("a", "truncate -s 65M /srv/large");
    undo(&lab, &[]).succeeds();
    assert_eq!(lab.sh("a", "cat /srv/large"), "old");
}

#[test]
fn a_run_clears_what_hosts_have_kept_too_long() {
    let lab = Lab::start(&["a", "b:busybox"]);
    write_play(
        &lab,
        "tasks: [{copy: {dest: /srv/conf, content: '{{ word }}'}}]",
    );
    on_play(&lab, "run", &["-e", "word=one"]).succeeds();
    let hosts = ["a", "b"];
    for host in hosts {
        lab.sh(
            host,
            "touch -d @$(($(date +%s) - 15 * 86400)) /root/.kspray_undo/*",
        );
    }
    on_play(&lab, "run", &["-e", "word=two"]).succeeds();
    assert_eq!(
        hosts.map(|host| lab.sh(host, "ls /root/.kspray_undo | wc -l")),
        ["1\n"; 2]
    );
    undo(&lab, &[]).succeeds();
    undo(&lab, &[])
        .succeeds()
        .says("/srv/conf: the host has kept nothing of it");
    assert_eq!(lab.sh("a", "cat /srv/conf"), "one");
}

#[test]
fn packages_accounts_and_services_are_planned_and_taken_back() {
    let lab = Lab::start(&["h:node"]);
    lab.sh(
        "h",
        r#"mkdir -p /srv/debs /tmp/p/DEBIAN /tmp/p/lib/systemd/system; cd /tmp/p
        printf 'Package: ks-daemon\nVersion: 1\nArchitecture: all\nMaintainer: kspray\nDescription: test\n' >DEBIAN/control
        printf '[Service]\nExecStart=/bin/sleep 1000\n[Install]\nWantedBy=multi-user.target\n' >lib/systemd/system/ks-daemon.service
        dpkg-deb -Znone -b . /srv/debs/d.deb; cd /srv/debs
        { dpkg-deb -f d.deb; printf 'Filename: ./d.deb\nSize: %s\nSHA256: %s\n' "$(stat -c %s d.deb)" "$(sha256sum <d.deb | cut -c-64)"; } >Packages
        useradd -m -G users -p '$1$old' kept; useradd -p '$1$gone' -c Gone gone"#,
    );
    write_play(
        &lab,
        "tasks:
- {name: old, user: {name: kept, shell: /bin/bash, groups: [staff], password: $1$new, password_expire_max: 30}}
- {name: gone, user: {name: gone, state: absent}}
- {name: group, group: {name: app}}
- {name: user, user: {name: app, groups: [app], group: app}}
- {name: setting, lineinfile: {path: /etc/default/cron, line: KS=1}, notify: restart}
- {name: repository, apt_repository: {repo: 'deb [trusted=yes] file:/srv/debs ./', filename: local}}
- {name: package, apt: {name: ks-daemon}}
- {name: service, systemd: {name: ks-daemon, state: started, enabled: true, daemon_reload: true}}
handlers: [{name: restart, service: {name: cron, state: restarted}}]",
    );
    let state = "sort /etc/passwd /etc/group; cut -d: -f1,2,4- /etc/shadow | sort; ls /home /etc/systemd/system/*.wants
        cat /etc/default/cron; dpkg-query -W; systemctl is-active ks-daemon || :";
    let cron = || {
        lab.sh(
            "h",
            r"tr '\0' '\n' </proc/$(systemctl show -P MainPID cron)/environ | grep -c ^KS= || :",
        )
    };
    let before = lab.sh("h", state);
    assert_eq!(
        outline(&planned(&lab, &[])),
        [
            "old decided change user kept (shell /bin/bash, joins staff, leaves users, password, expiry)",
            "gone expected remove user gone",
            "group decided add group app",
            "user expected add user app (group app, joins app)",
            "setting decided rewrite /etc/default/cron",
            "repository expected create /etc/apt/sources.list.d/local.list (mode 0644)",
            "package expected install ks-daemon",
            "service expected reload systemd",
            "restart expected restart service cron",
        ]
    );
    lab.kspray(&["apply", "play.plan"]).succeeds().changes(9);
    assert_eq!(cron(), "1\n");
    undo(&lab, &[])
        .succeeds()
        .says("- remove ks-daemon")
        .says("* restart service cron");
    assert_eq!((lab.sh("h", state), cron()), (before, "0\n".into()));
}

#[test]
fn a_failed_host_or_batch_goes_back_by_itself() {
    let lab = Lab::start(&["a", "b", "c", "d"]);
    let tasks = "tasks:
- {copy: {dest: /srv/conf, content: '{{ word }}'}}
- {fail: {}, when: inventory_hostname == 'c'}";
    let all = || ["a", "b", "c", "d"].map(|host| lab.sh(host, "cat /srv/conf 2>/dev/null || :"));
    write_play(&lab, tasks);
    on_play(&lab, "run", &["--undo-on-failure", "-e", "word=one"])
        .exits(2)
        .says("remove /srv/conf");
    assert_eq!(all(), ["one", "one", "", "one"]);
    write_play(&lab, &format!("serial: 2\n{tasks}"));
    on_play(&lab, "run", &["--undo-on-failure", "-e", "word=two"]).exits(2);
    assert_eq!(all(), ["two", "two", "", "one"]);
    undo(&lab, &[]).succeeds();
    assert_eq!(all(), ["one", "one", "", "one"]);
}

/// Kills a run and then its undo, each after a seeded share of the time that a whole one takes.
fn kill_and_undo(rounds: u64) {
    let lab = Lab::start(&["a"]);
    for name in 0..8 {
        lab.project.write(&format!("bundle/{name}"), "new");
    }
    lab.sh("a", "cd /srv; mkdir -p many tree/deep; for n in $(seq 0 7); do echo $n | tee many/$n tree/deep/$n >f$n; done");
    write_play(
        &lab,
        "tasks:
- {lineinfile: {path: '/srv/f{{ item % 4 }}', line: '{{ item }}0'}, loop: '{{ range(12) | list }}'}
- {copy: {src: bundle/, dest: /srv/many/}}
- {lineinfile: {path: /srv/tree/deep/1, line: x}}
- {file: {path: /srv/tree, state: absent}}
- {file: {path: /srv/tree/deep/er, state: directory, owner: ops, mode: '700'}}
- {copy: {dest: '/srv/tree/deep/{{ item }}', content: x, owner: ops}, loop: [1, 9]}
- {file: {path: /srv/f5, src: f6, state: link, force: true}}
- {file: {path: /srv/many, recurse: true, owner: ops, mode: '750'}}",
    );
    let before = tree(&lab, "a", "/srv");
    let commands = [
        &["run", "play.yml", "-i", "inventory.yaml"][..],
        &["undo", "--yes"],
    ];
    let times = commands.map(|command| {
        let start = std::time::Instant::now();
        lab.kspray(command).succeeds();
        start.elapsed()
    });
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        for (command, time) in commands.iter().zip(times) {
            let process = lab.in_background(command);
            std::thread::sleep(time.mul_f32(0.25 + 0.75 * random.f32()));
            process.signal(Signal::KILL);
            process.ends();
            // The host's shell finishes the request that it has.
            while lab
                .try_sh("a", "grep -qs '^Name:.sudo' /proc/[0-9]*/status")
                .code
                == Some(0)
            {
                std::thread::sleep(Duration::from_millis(20));
            }
        }
        let last = undo(&lab, &[]);
        assert!(
            last.code == Some(0) || last.stderr.contains("no run in this folder"),
            "seed {seed}: {last:?}"
        );
        let after = tree(&lab, "a", "/srv");
        assert!(
            after == before,
            "seed {seed}: {}",
            similar::TextDiff::from_lines(&before, &after).unified_diff()
        );
    }
}

#[test]
fn undo_works_after_a_kill_of_the_run_and_of_itself() {
    kill_and_undo(8);
}

#[test]
#[ignore = "make test-full"]
fn undo_works_after_many_kills() {
    kill_and_undo(150);
}
