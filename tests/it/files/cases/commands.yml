controller: |
  mkdir files
  printf '#!/bin/sh\nprintf "[%%s]" "$@" >arguments; echo "$GREETING"\n' >files/note.sh
  printf 'exit 3\n' >files/bare.sh
fixture: |
  touch there.txt 'a b'
  printf '#!/bin/sh\nprintf "Name: "; read a; printf "Name: "; read b; echo "$a+$b"\n' >ask
  chmod +x ask
cases:
  words: {command: 'printf [%s] "a  b" ''c$'' \# #d > e|f "\$g"'}
  argv: {command: {argv: [printf, '%s\n\n', x y, 1], strip_empty_ends: false}}
  variables: {command: 'echo $A ${A}b $UNSET ${UNSET} ~/x a~ $', environment: {A: x y}}
  shell_variables: {command: 'printf [%s] $UID ${PPID} $OPTIND $ks_id $A', environment: {A: "* \n"}}
  shell_variables_in_a_path: {copy: {content: x, dest: '{{ d }}/A$p$t${UID}$PPID.class'}, ignore: [src]}
  literal: {command: {cmd: echo $HOME ~, expand_argument_vars: false}}
  stdin: {command: {cmd: cat, stdin: "one\ntwo", strip_empty_ends: false}}
  stdin_bare: {shell: {cmd: wc -c, stdin: one, stdin_add_newline: false}}
  failing: {shell: echo out; echo err >&2; exit 4}
  builtin: {command: cd /}
  missing: {command: ./absent}
  not_executable: {command: "{{ d }}/there.txt"}
  no_folder: {command: pwd chdir=/absent}
  creates: {command: "touch made creates=ma* chdir={{ d }}"}
  creates_spaced: {command: {cmd: "false", creates: "{{ d }}/a ?"}}
  removes: {shell: {cmd: rm there.txt, removes: there.txt, chdir: "{{ d }}"}}
  lines: {shell: "cd {{ d }}\ncat >made <<END\n$A\nEND\n", environment: {A: "it's"}}
  bash: {shell: {cmd: "echo {a,b}", executable: /bin/bash}, hosts: [dash, bash]}
  raw: {raw: printf abc; exit 2, ignore: [stdout]}
  script: {script: {cmd: "note.sh a 'b c'", chdir: "{{ d }}", creates: "{{ d }}/arguments"}, environment: {GREETING: hello}, ignore: [stdout, stderr]}
  script_failing: {script: {cmd: bare.sh, executable: sh}}
  expect: {expect: {command: "{{ d }}/ask", responses: {"(?i)name": [one, two]}}, hosts: [dash, bash], ignore: [msg, stderr]}
  expect_echo: {expect: {command: "{{ d }}/ask", responses: {"Name: ": same}, echo: true}, hosts: [dash, bash], ignore: [msg, stderr]}
  expect_exhausted: {expect: {command: "{{ d }}/ask", responses: {Name: [one]}}, hosts: [dash, bash]}
  ping: {ping: {data: here}}
  killed: {shell: kill -TERM $$, ignore: [rc]}
  binary_output: {shell: printf 'a\0b\r\n\r\n'}
  shell_argv: {shell: {argv: [echo, "a  b"]}}
  both_guards: {shell: {cmd: echo ran, creates: "{{ d }}/absent", removes: "{{ d }}/there.txt"}}
  guard_in_home: {command: {cmd: "false", creates: "~"}}
  path_given: {command: ask, environment: {PATH: "{{ d }}:/usr/bin:/bin"}}
  no_shebang: {command: "{{ d }}/plain", before: "echo 'echo ran' >plain; chmod +x plain", unlike: [first, again]}
  hidden: {shell: "echo $0 $# ${KSPRAY_SCRIPT-unset}; exit 3", no_log: true}
  job: {shell: "echo out; cat; echo err >&2", args: {stdin: in}, async: 60, poll: 1, unlike: [check], ignore: [ansible_job_id, results_file]}
  job_failing: {command: "false", async: 60, poll: 1, unlike: [check]}
  job_late: {command: sleep 600, async: 1, poll: 1, unlike: [check], ignore: [rc, stdout]}
  job_excused: {command: {cmd: "false", creates: "{{ d }}"}, async: 60, poll: 1, unlike: [check], ignore: [ansible_job_id, results_file]}
  job_of_file: {file: {path: "{{ d }}/new", state: directory}, async: 60, poll: 1, unlike: [check], ignore: [ansible_job_id, results_file]}
  job_unknown: {async_status: {jid: "1.2"}, unlike: [check]}
