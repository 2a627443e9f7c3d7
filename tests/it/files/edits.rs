//! What an edit must not lose: other editors' work, and the file's attributes.

use super::{LEFTOVERS, as_root};
use crate::support::Lab;

const FROM_EVERY_NAME: &str = r#"
- lineinfile: {path: /srv/lines, line: "{{ inventory_hostname }}", create: true}
- mount: {path: "/mnt/{{ inventory_hostname }}", src: tmpfs, fstype: tmpfs, state: present, fstab: /srv/fstab}
- pam_limits: {domain: "{{ inventory_hostname }}", limit_type: soft, limit_item: nofile, value: "9", dest: /srv/limits}
- yum_repository: {name: "{{ inventory_hostname }}", description: d, baseurl: "file:///r", file: all, reposdir: /srv}
- sysctl: {name: "a.{{ inventory_hostname }}", value: 1, sysctl_file: /srv/sysctl, reload: false, ignoreerrors: true}
"#;

#[test]
fn every_name_of_one_machine_keeps_its_edit_also_across_runs() {
    let lab = Lab::start(&["a"]);
    lab.sh("a", ": >/srv/limits");
    let address = lab.address("a");
    let hosts = format!("name[0:7] ansible_host={address} ansible_user=ops\n");
    lab.project.write("names.ini", hosts);
    lab.project.write("play.yml", as_root(FROM_EVERY_NAME));
    std::thread::scope(|scope| {
        for limit in ["~name[0-3]", "~name[4-7]"] {
            let lab = &lab;
            scope.spawn(move || {
                lab.kspray(&["run", "play.yml", "-i", "names.ini", "-l", limit])
                    .succeeds()
            });
        }
    });
    let counts = lab.sh(
        "a",
        &format!("cd /srv; grep -hc 'name[0-7]' lines fstab limits all.repo sysctl; {LEFTOVERS}"),
    );
    assert_eq!(counts, "8\n".repeat(5));
}

const EDITS: &str = r#"
- lineinfile: {path: /srv/line, line: new}
- replace: {path: /srv/replace, regexp: old, replace: new}
- copy: {dest: /srv/copy, content: "new\n"}
- file_bundle: {dest: /srv, files: [{path: bundle, content: "new\n"}]}
"#;

#[test]
fn an_edit_keeps_the_acl_and_the_capabilities() {
    let lab = Lab::start(&["a:packages=python3+acl+libcap2-bin+unzip"]);
    let files = "cd /srv; set -- line replace copy bundle;";
    lab.sh("a", &format!("{files} for f; do echo old >$f; chmod 600 $f; setfacl -m u:ops:rw $f; setcap cap_net_raw=ep $f; done"));
    let attributes = || lab.sh("a", &format!("{files} getfacl \"$@\"; getcap \"$@\""));
    let before = attributes();
    lab.play(&as_root(EDITS)).succeeds().changes(4);
    assert_eq!(attributes(), before);
}
