//! `unarchive` with each program that it drives, and files without tar.

use super::{EQUIPPED, LEFTOVERS, as_root};
use crate::support::Lab;

const SOURCE: &str = "mkdir -p /srv/from/app/keys /srv/to; cd /srv/from; head -c 2000000 /dev/zero >app/keys/key; chmod 700 app/keys";

#[test]
fn a_folders_mode_is_put_back_and_no_other_disk_is_needed() {
    let lab = Lab::start(&[EQUIPPED, "busybox:busybox"]);
    let cases = [
        ("equipped", "tar -czf /srv/pack app"),
        ("equipped", "zip -qr - app >/srv/pack"),
        ("busybox", "tar -czf /srv/pack app"),
    ];
    for (host, pack) in cases {
        let small = "mount -t tmpfs -o size=1m tmpfs";
        lab.sh(
            host,
            &format!("rm -rf /srv/*; {SOURCE}; {pack}; {small} /tmp; {small} /var/tmp"),
        );
        let task = as_root("- unarchive: {src: /srv/pack, dest: /srv/to, remote_src: true}");
        let play = || lab.play_with(&task, &["--limit", host]).succeeds();
        play().changes(1);
        play().changes(0);
        lab.sh(host, "chmod 777 /srv/to/app/keys");
        play().changes(1);
        let seen = lab.sh(host, &format!("stat -c %a /srv/to/app/keys; {LEFTOVERS}"));
        assert_eq!(seen, "700\n", "{host}: {pack}");
    }
}

#[test]
fn absolute_names_are_neither_written_in_check_mode_nor_followed_without_being_asked() {
    let lab = Lab::start(&["a"]);
    lab.sh(
        "a",
        "mkdir /srv/to; echo old >/srv/conf; tar -Pcf /srv/pack /srv/conf; echo live >/srv/conf",
    );
    let task = |more| {
        as_root(&format!(
            "- unarchive: {{src: /srv/pack, remote_src: true, {more}}}"
        ))
    };
    lab.play_with(&task("dest: /, extra_opts: [-P]"), &["--check"])
        .succeeds()
        .changes(1);
    lab.play(&task("dest: /srv/to, owner: ops"))
        .succeeds()
        .changes(1);
    let seen = lab.sh("a", "cat /srv/conf; stat -c %U /srv/conf /srv/to/srv/conf");
    assert_eq!(seen, "live\nroot\nops\n");
}

const WITHOUT_TAR: &str = r#"
- copy: {src: site/, dest: /srv/site}
- file: {path: /srv/site/link, src: "a b", state: link}
- archive: {path: /srv/site, dest: /srv/site.tgz}
- fetch: {src: /srv/site.tgz, dest: back.tgz, flat: true}
"#;

#[test]
fn folders_are_sent_and_packed_without_tar() {
    let lab = Lab::start(&["a:without=tar"]);
    let long = format!("site/{}/c", "d".repeat(120));
    lab.project.write("site/a b", "one\n").write(&long, "two\n");
    lab.play(&as_root(WITHOUT_TAR)).succeeds().changes(4);
    lab.play(&as_root(WITHOUT_TAR)).succeeds().changes(0);
    let script = format!("mkdir back; cd back; tar -xzf ../back.tgz; cat site/link {long}");
    let unpacked = crate::support::Run::of(lab.project.command("sh").args(["-ec", &script]));
    assert_eq!(unpacked.succeeds().stdout, "one\ntwo\n");
}
