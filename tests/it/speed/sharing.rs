//! A large file crosses the link to a bastion once, and arrives whole whatever the hosts do.

use super::traffic;
use crate::files::{LEFTOVERS, as_root};
use crate::support::{Lab, Run};

const SIZE: usize = 17 << 20;
const HOSTS: [&str; 4] = ["a", "b", "c", "d"];
const COPY: &str = "- {copy: {src: large, dest: /srv/large, mode: '0600'}";

/// How many copies the controller sent.
fn copies(run: &Run) -> usize {
    traffic(run, "bytes_sent") / SIZE
}

#[test]
fn hosts_behind_a_bastion_pass_a_large_file_on() {
    let behind = [
        "a:behind=gate",
        "b:bash,behind=gate",
        "c:behind=gate",
        "d:behind=gate",
    ];
    let lab = Lab::start(&[&["gate"], &behind[..]].concat());
    let mut content = vec![0; SIZE];
    fastrand::Rng::with_seed(1).fill(&mut content);
    lab.project.write("large", &content);
    let sum = kspray_data::checksum::sha1(&content);
    let on_all = |script: &str| HOSTS.map(|host| lab.sh(host, script));
    let send = |keywords: &str, flags: &[&str]| {
        on_all("rm -f /srv/large");
        // Hosts that are still connecting would come too late to share.
        let play = as_root(&format!("- ping:\n{COPY}{keywords}}}"));
        let flags = [&["--profile", "--limit", "!gate"], flags].concat();
        let run = lab.play_with(&play, &flags).succeeds().changes(1);
        let expected = format!("{sum}  -\n600 root\n");
        let state = format!(
            "sha1sum </srv/large; stat -c '%a %U' /srv/large; {LEFTOVERS}; ! pgrep -af '[s]shd.* -D'"
        );
        assert_eq!(on_all(&state), [&*expected; 4]);
        copies(&run)
    };
    assert_eq!(send("", &[]), 1);
    assert_eq!(send("", &["--no-sharing"]), 4);
    assert_eq!(send(", no_log: true", &[]), 4);

    // One host gets other bytes than the file's, and another cannot connect.
    let fake = |script| {
        format!(
            "printf '#!/bin/sh\\n{script}\\n' >/usr/local/bin/ssh; chmod 755 /usr/local/bin/ssh"
        )
    };
    lab.sh("c", &fake("cat /dev/zero"));
    lab.sh("d", &fake("exit 255"));
    assert_eq!(send("", &[]), 3);

    on_all(
        "mv /usr/sbin/sshd /usr/sbin/real; printf '#!/bin/sh\\ncase $1 in -D) [ $2 != -e ] || exit 1;; esac; exec /usr/sbin/real \"$@\"' >/usr/sbin/sshd; chmod 755 /usr/sbin/sshd",
    );
    assert_eq!(send("", &[]), 4);
}
