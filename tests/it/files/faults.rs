//! Writes that are cut short: by a full disk, a read-only one, or the death of either end.

use std::collections::HashSet;
use std::thread;

use super::{LEFTOVERS, SHELL_HOSTS, SHELLS, as_root};
use crate::support::{KSPRAY, Lab, Run};

#[test]
fn a_full_or_read_only_disk_is_named_and_loses_nothing() {
    let lab = Lab::start(&SHELLS);
    let fill = "mkdir /srv/full /srv/fixed
        for disk in full fixed; do mount -t tmpfs -o size=64k none /srv/$disk; echo old >/srv/$disk/file; done
        cat /dev/zero >/srv/full/ballast || :; mount -o remount,ro,bind /srv/fixed";
    for host in SHELL_HOSTS {
        lab.sh(host, fill);
    }
    lab.project
        .write("files/tree/file", "new\n".repeat(100_000));
    Run::of(
        lab.project
            .command("tar")
            .args(["-cf", "files/tree.tar", "-C", "files", "tree"]),
    )
    .succeeds();
    let writes = [
        "copy: {content: new, dest: DISK/file}",
        "copy: {src: tree/file, dest: DISK/file}",
        "copy: {src: tree/, dest: DISK}",
        "copy: {src: /etc/passwd, dest: DISK/file, remote_src: true}",
        "lineinfile: {path: DISK/file, line: new, backup: true}",
        "unarchive: {src: tree.tar, dest: DISK}",
    ];
    for (disk, cause) in [
        ("/srv/full", "No space left on device"),
        ("/srv/fixed", "Read-only file system"),
    ] {
        let tasks: String = writes
            .iter()
            .map(|write| {
                format!(
                    "- {{{}, ignore_errors: true, register: result}}\n{}",
                    write.replace("DISK", disk),
                    said(cause)
                )
            })
            .collect();
        lab.play(&as_root(&tasks))
            .succeeds()
            .says("[busybox]")
            .says(disk);
        for host in SHELL_HOSTS {
            assert_eq!(
                lab.sh(host, &format!("cat {disk}/file; {LEFTOVERS}")),
                "old\n",
                "{host}"
            );
        }
    }
}

fn said(cause: &str) -> String {
    format!("- assert: {{that: [result is failed, \"'{cause}' in result.msg\"], quiet: true}}\n")
}

#[test]
fn the_next_run_clears_what_a_dead_shell_left() {
    let lab = Lab::start(&SHELLS);
    lab.project.write("files/tree/file", "new");
    let play = as_root(
        "- {copy: {content: new, dest: /srv/one/file, mode: '0600', validate: '{{ check }} %s'}, ignore_errors: true}
- {copy: {src: tree/, dest: /srv/many, validate: '{{ check }} %s'}, ignore_errors: true}",
    );
    for host in SHELL_HOSTS {
        lab.sh(host, "mkdir /srv/one /srv/many; printf '#!/bin/sh\\nkill -KILL $PPID' >/srv/crash; chmod +x /srv/crash");
    }
    lab.play_with(&play, &["-e", "check=/srv/crash"])
        .counts("dash", "ignored=2");
    for host in SHELL_HOSTS {
        assert_eq!(lab.sh(host, LEFTOVERS).lines().count(), 2, "{host}");
    }
    lab.play_with(&play, &["-e", "check=true"]).changes(2);
    for host in SHELL_HOSTS {
        assert_eq!(lab.sh(host, LEFTOVERS), "", "{host}");
    }
}

const FILE_HEAVY: &str = r#"
- copy: {content: "{{ v }} {{ item }}", dest: "/srv/app/small-{{ item }}", owner: ops, mode: "0640"}
  loop: [1, 2, 3]
- copy: {content: "hush-hush {{ v }}", dest: /srv/app/password, mode: "0600", validate: "sh -c 'sleep 0.01' %s"}
- copy: {src: "{{ v }}/large", dest: /srv/app/large}
- copy: {src: "{{ v }}/keys", dest: /srv/app/large-secret, mode: "0400"}
- copy: {src: "{{ v }}/tree/", dest: /srv/app/tree, mode: "0600", owner: ops}
- template: {src: page.j2, dest: /srv/app/page}
- lineinfile: {path: /srv/app/lines, regexp: ^v=, line: "v={{ v }}", create: true}
- blockinfile: {path: /srv/app/block, block: "hush-hush {{ v }}", create: true, mode: "0600"}
- file: {path: /srv/app/current, src: "{{ v }}", state: link, force: true}
- synchronize: {src: "{{ v }}/tree/", dest: /srv/app/mirror, checksum: true, rsync_opts: [--chmod=F600]}
- copy: {src: /srv/app/large-secret, dest: /srv/app/spare, remote_src: true, mode: preserve}
- script: noop.sh
- fetch: {src: /srv/app/large, dest: fetched}
"#;

/// Kills kspray `$2` seconds after it has started its `$1`th task. Its output goes through the pipe `$0`.
const KILLER: &str = r#"
    tasks=$1 delay=$2; shift 2
    rm -f "$0"; mkfifo "$0"
    "$@" >"$0" 2>&1 &
    {
        while [ "$tasks" -gt 0 ] && read -r line; do case $line in TASK*) tasks=$((tasks - 1));; esac; done
        sleep "$delay"; kill -KILL $!; wait $!
    } <"$0""#;

#[test]
#[ignore = "make test-full"]
fn killing_kspray_leaves_each_file_old_or_new() {
    let lab = Lab::start(&SHELLS);
    lab.project
        .write(
            "templates/page.j2",
            "{% for n in range(9000) %}{{ v }} {{ n }}\n{% endfor %}",
        )
        .write("files/noop.sh", "#!/bin/sh\n");
    for v in ["a", "b"] {
        lab.project
            .write(&format!("files/{v}/large"), v.repeat(3 << 20));
        lab.project.write(
            &format!("files/{v}/keys"),
            format!("hush-hush {v}\n").repeat(100_000),
        );
        for n in 0..30 {
            lab.project.write(
                &format!("files/{v}/tree/{}/{n}", n % 4),
                format!("hush-hush {v}\n").repeat(n * 300 + 1),
            );
        }
    }
    lab.project.write("play.yml", as_root(FILE_HEAVY));
    let lab = &lab;
    let mixed: usize = thread::scope(|scope| {
        let of_host = |(first, host)| {
            scope.spawn(move || kill_at(lab, host, (first..200).step_by(SHELL_HOSTS.len())))
        };
        let threads: Vec<_> = (0..).zip(SHELL_HOSTS).map(of_host).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    println!("{mixed} kills left some files old and some new");
    assert!(mixed > 50, "only {mixed} kills came in the middle of a run");
}

/// The files' content and attributes. A secret that anyone can read adds a line.
const STATE: &str = "sudo -u nobody grep -rls hush-hush /srv /root /home /tmp /var/tmp || :; cd /srv/app
    find . -name '.kspray-*' -prune -o -type f -exec sha1sum {} + -exec stat -c '%n %a %U' {} + -o -type l -exec stat -c %N {} +";

/// Returns how many of the points came in the middle of the changes.
fn kill_at(lab: &Lab, host: &str, points: impl Iterator<Item = u64>) -> usize {
    let lines = |script: &str| -> HashSet<String> {
        lab.try_sh(host, script)
            .stdout
            .lines()
            .map(String::from)
            .collect()
    };
    let run = |v| {
        [
            "run",
            "play.yml",
            "-i",
            "inventory.yaml",
            "--limit",
            host,
            "-e",
            v,
        ]
    };
    lab.sh(host, "mkdir /srv/app");
    let versions = ["v=a", "v=b"].map(|v| {
        lab.kspray(&run(v)).succeeds();
        (v, lines(STATE))
    });
    assert!(
        versions[0].1.iter().all(|line| !line.starts_with('/')),
        "a secret is readable: {:?}",
        versions[0]
    );

    let mut mixed = 0;
    for (turn, point) in points.enumerate() {
        let ((v, new), (_, old)) = (&versions[turn % 2], &versions[1 - turn % 2]);
        let mut random = fastrand::Rng::with_seed(point);
        let (tasks, delay) = (
            random.u32(1..=13).to_string(),
            format!("0.{:03}", random.u32(..60)),
        );
        Run::of(
            lab.command("sh")
                .args(["-c", KILLER, host, &tasks, &delay, KSPRAY])
                .args(run(v)),
        );
        let now = lines(STATE);
        let torn: Vec<_> = now
            .iter()
            .filter(|line| !old.contains(*line) && !new.contains(*line))
            .collect();
        assert!(
            torn.is_empty() && now.len() == new.len(),
            "point {point} on {host}: {torn:?}"
        );
        mixed += usize::from(now != *old && now != *new);

        lab.kspray(&run(v)).succeeds();
        let settled = lines(&format!(
            "for _ in $(seq 60); do [ \"$({LEFTOVERS})\" ] || break; sleep 1; done; {LEFTOVERS}; {STATE}"
        ));
        let wrong: Vec<_> = settled.symmetric_difference(new).collect();
        assert!(wrong.is_empty(), "after point {point} on {host}: {wrong:?}");
        assert_eq!(
            lab.project
                .path(&format!("fetched/{host}/srv/app"))
                .read_dir()
                .unwrap()
                .count(),
            1
        );
        println!("point {point} passed");
    }
    mixed
}

#[test]
fn parts_that_cannot_be_listed_leave_the_assembled_file_alone() {
    let lab = Lab::start(&["h"]);
    let closed = "mkdir -m 700 /srv/parts; echo part >/srv/parts/one; echo old >/home/ops/whole";
    lab.sh("h", closed);
    lab.play(
        "[{hosts: all, gather_facts: false, tasks: [assemble: {src: /srv/parts, dest: whole}]}]",
    )
    .exits(2)
    .says("cannot be read");
    assert_eq!(lab.sh("h", "cat /home/ops/whole"), "old\n");
}

#[test]
fn a_file_that_is_closed_to_its_owner_keeps_its_attributes() {
    let lab = Lab::start(&[super::EQUIPPED]);
    let python = |call: &str| {
        lab.sh(
            "equipped",
            &format!("cd /home/ops; python3 -c 'import os; {call}'"),
        )
    };
    lab.sh(
        "equipped",
        "install -o ops -g ops -m 200 /etc/passwd /home/ops/closed",
    );
    python(r#"os.setxattr("closed", "user.origin", b"vendor")"#);
    lab.play("[{hosts: all, gather_facts: false, tasks: [copy: {content: new, dest: closed}]}]")
        .succeeds()
        .changes(1);
    let state = r#"print(os.getxattr("closed", "user.origin"), oct(os.stat("closed").st_mode))"#;
    assert_eq!(python(state), "b'vendor' 0o100200\n");
}

#[test]
fn an_ini_file_is_made_where_a_followed_link_leads() {
    let lab = Lab::start(&["h"]);
    lab.sh("h", "ln -s gone /srv/link");
    let task = "- ini_file: {path: /srv/link, section: s, option: o, value: v, follow: true}";
    lab.play(&as_root(task)).succeeds().changes(1);
    assert_eq!(
        lab.sh("h", "readlink /srv/link; tail -n 1 /srv/gone"),
        "gone\no = v\n"
    );
}
