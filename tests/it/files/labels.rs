//! SELinux labels, set on whole trees.

use crate::support::Lab;

/// Test hosts have no SELinux, so `chcon` and `stat` keep each file's type in a folder of their own.
const STAND_IN: &str = r#"
mount -t tmpfs none /sys/fs; mkdir /sys/fs/selinux /types; touch /sys/fs/selinux/enforce
cat >/usr/local/bin/chcon <<'END'
#!/bin/sh
type=$3; shift 3
for path; do echo "$type" >"/types/$(/usr/bin/stat -c %i "$path")"; done
END
cat >/usr/local/bin/stat <<'END'
#!/bin/sh
case $2 in %C*) rest=${2#%C}; shift 2 ;; *) exec /usr/bin/stat "$@" ;; esac
for path; do
    type=$(cat "/types/$(/usr/bin/stat -c %i "$path")" 2>/dev/null)
    /usr/bin/stat -c "u:r:${type:-plain_t}:s0$rest" "$path"
done
END
chmod +x /usr/local/bin/*
mkdir -p /srv/tree/inner; echo text >/srv/tree/inner/file; tar -C /srv/tree -cf /srv/tree.tar inner
for name in recursed unpacked copied sent; do cp -r /srv/tree /srv/$name; done
"#;

#[test]
fn files_that_exist_get_their_labels_once() {
    let lab = Lab::start(&["h"]);
    lab.sh("h", STAND_IN);
    lab.project.write("tree/inner/file", "text\n");
    let play = "
- hosts: all
  become: true
  gather_facts: false
  tasks:
    - file: {path: /srv/recursed, recurse: true, setype: web_t}
    - unarchive: {src: /srv/tree.tar, dest: /srv/unpacked, remote_src: true, setype: web_t}
    - copy: {src: /srv/tree/, dest: /srv/copied, remote_src: true, setype: web_t}
    - copy: {src: tree/, dest: /srv/sent, setype: web_t}
";
    lab.play(play).succeeds().changes(4);
    let labels = "cd /srv; /usr/local/bin/stat -c %C recursed/inner/file unpacked/inner/file copied/inner/file sent/inner/file";
    assert_eq!(lab.sh("h", labels), "u:r:web_t:s0\n".repeat(4));
    lab.play(play).succeeds().changes(0);
}
