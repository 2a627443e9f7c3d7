//! What most playbooks do on the controller. The GitHub workflow also runs this on macOS.

use crate::support::Project;

const PLAY: &str = "
- hosts: all
  tasks:
    - file: {path: out/deep, state: directory, mode: '0750'}
    - copy: {src: tree/, dest: out/deep}
    - template: {src: page.j2, dest: out/page, mode: '0600'}
    - lineinfile: {path: out/deep/a, line: two, backup: true}
    - file: {src: page, dest: out/link, state: link}
    - {command: touch out/made, args: {creates: out/made}}
    - {stat: {path: out/page}, register: page}
    - {find: {paths: out, patterns: a, recurse: true}, register: found}
    - {command: 'true', async: 60, poll: 1, changed_when: false}
    - assert: {that: [page.stat.mode == '0600', page.stat.checksum == 'hi' | hash, found.matched == 1, ansible_env.HOME is defined]}
";

#[test]
fn files_commands_and_facts_converge() {
    let project = Project::new();
    project
        .write("tree/a", "one\n")
        .write("page.j2", "{{ 'hi' }}");
    project.play(PLAY).succeeds().changes(6);
    assert_eq!(
        project.read("out/deep/a") + &project.read("out/link"),
        "one\ntwo\nhi"
    );
    project
        .write("tree/a", "one\ntwo\n")
        .play(PLAY)
        .succeeds()
        .changes(0);
}
