//! What comes from a vault stays out of the output, and what comes from a host is never run.

use super::vault::shell;
use crate::support::Project;

const SHOWING: &str = r#"
- hosts: all
  gather_facts: no
  vars_files: [whole.yml, inline.yml]
  ignore_errors: yes
  tasks:
    - name: Named {{ whole }}
      debug: {msg: "{{ [whole, inline, quoted, key, short, number, lookup('file', 'note.txt')] }}"}
    - debug: {msg: "{{ {'a': quoted, 'b': key} | to_json }} {{ [quoted] }} {{ {'k': key} | to_nice_yaml }}"}
    - debug: {msg: "{{ ('user:' ~ whole) | b64encode }} {{ quoted | quote }} {{ inline | upper }}"}
    - debug: {var: "hostvars[inventory_hostname]"}
    - debug: {var: vars}
    - command: echo {{ item }}
      loop: ["{{ whole }}", "{{ inline }}"]
    - shell: echo {{ inline }} >&2; exit 1
    - copy: {content: "a {{ key }}", dest: "{{ playbook_dir }}/copied"}
    - template: {src: t.j2, dest: "{{ playbook_dir }}/rendered"}
    - lineinfile: {line: "{{ whole }}", path: "{{ playbook_dir }}/lines", create: yes}
    - debug: {msg: "{{ {}[whole] }}"}
    - debug: {msg: "{{ inline | to_datetime }}"}
    - assert: {that: "whole == 1", fail_msg: "{{ whole }}"}
"#;

#[test]
fn vault_values_are_in_no_output() {
    let project = Project::new();
    project
        .write("password", "hunter-password")
        .write("note.txt", "hunter-note\n")
        .write("t.j2", "{{ whole | replace('u', 'v') }}\n")
        .write("whole.yml", "whole: hunter-whole\nquoted: it's \"hunter\"\nshort: q7z\nnumber: 86753090\nkey: |\n  hunter line one\n  hunter line two\n");
    shell(&project, "vault encrypt --vault-id password whole.yml note.txt; vault encrypt_string --vault-id password -n inline hunter-inline > inline.yml").succeeds();
    let run = project
        .play_with(SHOWING, &["--vault-id", "password", "--diff", "-vvvv"])
        .succeeds();
    [
        "hunter",
        "HUNTER",
        "hvnter",
        "q7z",
        "86753090",
        "dXNlcjpodW50ZXI",
    ]
    .into_iter()
    .fold(run, |run, secret| run.never_says(secret));
    assert_eq!(project.read("rendered"), "hvnter-whole\n");
    assert_eq!(project.read("lines"), "hunter-whole\n");
}

const FROM_A_HOST: &str = r#"
- hosts: all
  gather_facts: no
  vars: {alias: "{{ said.stdout }}", nested: {a: ["{{ alias }}"]}}
  tasks:
    - command: cat {{ playbook_dir }}/payload
      register: said
    - set_fact: {fact: "{{ said.stdout }}", parsed: "{{ ('\"' ~ alias ~ '\"') | from_yaml }}", joined: "[\"{{ alias }}\"]"}
    - add_host: {name: other, fact: "{{ fact }}"}
    - name: "{{ fact }}"
      copy: {content: "{{ item }}", dest: "{{ playbook_dir }}/last"}
      loop: "{{ [fact, nested.a.0, parsed, hostvars.other.fact, lookup('vars', 'alias'), lookup('template', 't.j2'), fact[:1] + fact[1:]] }}"
      register: copied
    - assert: {that: "copied.results | map(attribute='item') | unique | list == [fact]"}
    - debug: {msg: "{{ item }} {{ joined }} {{ lookup('list', fact) }} {{ lookup('items', [fact]) }}"}
      with_items: "{{ said.stdout_lines }}"
    - ignore_errors: yes
      block:
        - {debug: {var: "{{ fact[3:-3] }}"}}
        - {debug: {var: "{{ fact }}"}}
        - {debug: {msg: x}, when: fact}
        - {debug: {msg: x}, when: "{{ fact }}"}
        - {debug: {msg: x}, when: "{{ fact[3:-3] }}"}
        - {debug: {msg: x}, when: "1 and {{ fact[3:-3] }}"}
        - {debug: {msg: x}, when: "'{{ fact }}' == 1"}
        - {assert: {that: "{{ [fact[3:-3]] }}"}}
        - {debug: {msg: "{{ lookup('vars', '{{ fact }}') }}"}}
        - {debug: {msg: "{{ lookup('first_found', [fact]) }}"}}
        - {command: "echo {{ fact }}"}
        - {debug: "msg={{ fact }}"}
        - {include_tasks: "{{ fact }}"}
"#;

#[test]
fn what_a_host_says_is_never_a_template() {
    const PAYLOAD: &str = "{{ lookup('pipe', 'touch ran') }}";
    for dialect in ["2.19", "2.18"] {
        let project = Project::new();
        project
            .write("payload", PAYLOAD)
            .write("t.j2", "{% set x %}{{ alias }}{% endset %}{{ x }}");
        let run = project.play_with(FROM_A_HOST, &["--ansible-version", dialect]);
        assert!(!project.path("ran").exists(), "{dialect}\n{run}");
        run.says("TASK [include_tasks");
        assert_eq!(project.read("last"), PAYLOAD);
    }
}

#[test]
fn a_toml_inventory_in_a_vault_is_masked() {
    let project = Project::new();
    project
        .write("key", "key")
        .write("hosts.toml", "[all.hosts.a]\nword = 'hunter22'\n");
    let with_key = |words: &[&str]| {
        project
            .kspray(&[words, &["--vault-password-file", "key"]].concat())
            .succeeds()
    };
    with_key(&["vault", "encrypt", "hosts.toml"]);
    with_key(&[
        "exec",
        "a",
        "-i",
        "hosts.toml",
        "-m",
        "debug",
        "-a",
        "var=word",
    ])
    .says("********")
    .never_says("hunter22");
}
