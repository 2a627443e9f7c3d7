fixture: |
  printf '# start\nport 1\n#debug off\nport 2\n[tail]\nold a\nold b\n' >conf
  printf 'one\ntwo' >open
  printf 'one\r\ntwo\r\n' >crlf
  printf 'caf\351\ntwo\n' >latin
  printf 'a\n# BEGIN ANSIBLE MANAGED BLOCK\nold\n# END ANSIBLE MANAGED BLOCK\nb\n' >block
  : >empty
  chown ops conf; ln -s conf link
cases:
  line_last: {lineinfile: {path: "{{ d }}/link", regexp: ^port, line: port 3, backup: true}}
  line_first: {lineinfile: {path: "{{ d }}/conf", regexp: ^port, line: port 3, firstmatch: true, mode: "0600"}}
  line_search: {lineinfile: {path: "{{ d }}/conf", search_string: "[tail", line: "[end]"}}
  line_after: {lineinfile: {path: "{{ d }}/conf", insertafter: ^port, line: new}}
  line_after_first: {lineinfile: {path: "{{ d }}/conf", insertafter: ^port, line: new, firstmatch: true}}
  line_before: {lineinfile: {path: "{{ d }}/conf", insertbefore: ^old, line: new, regexp: ^new}}
  line_before_nothing: {lineinfile: {path: "{{ d }}/conf", insertbefore: ^absent, line: new}}
  line_at_start: {lineinfile: {path: "{{ d }}/conf", insertbefore: BOF, line: new}}
  line_elsewhere: {lineinfile: {path: "{{ d }}/conf", insertafter: "^# start", line: old b}}
  line_unmatched_but_there: {lineinfile: {path: "{{ d }}/conf", regexp: ^absent, line: port 1}}
  line_backrefs: {lineinfile: {path: "{{ d }}/conf", regexp: '^#(?P<name>debug) (\w+)$', line: '\g<name>\ton \2', backrefs: true}}
  line_open_end: {lineinfile: {path: "{{ d }}/open", line: three}}
  line_open_same: {lineinfile: {path: "{{ d }}/open", line: two}}
  line_open_matched: {lineinfile: {path: "{{ d }}/open", line: two, regexp: two}}
  line_open_after: {lineinfile: {path: "{{ d }}/open", line: three, insertafter: two}, unlike: [again, files]}
  line_crlf: {lineinfile: {path: "{{ d }}/crlf", line: one}}
  line_latin: {lineinfile: {path: "{{ d }}/latin", regexp: two, line: é}, unlike: [check, first, again, files]}
  line_empty_file: {lineinfile: {path: "{{ d }}/empty", line: 5}}
  line_two_lines: {lineinfile: {path: "{{ d }}/conf", regexp: ^port, line: "port 3\n"}}
  line_create: {lineinfile: {path: "{{ d }}/a/new", line: only, create: true, mode: "0600"}}
  line_missing: {lineinfile: {path: "{{ d }}/absent", line: x}}
  line_folder: {lineinfile: {path: "{{ d }}", line: x}}
  line_invalid: {lineinfile: {path: "{{ d }}/conf", line: x, validate: "false %s"}, ignore: [rc, stdout]}
  line_remove: {lineinfile: {path: "{{ d }}/conf", regexp: ^old, state: absent}}
  line_remove_exact: {lineinfile: {path: "{{ d }}/crlf", line: one, state: absent}}
  line_remove_missing: {lineinfile: {path: "{{ d }}/absent", line: x, state: absent}}
  block_end: {blockinfile: {path: "{{ d }}/open", block: "a\nb", prepend_newline: true, append_newline: true}}
  block_update: {blockinfile: {path: "{{ d }}/block", block: "new\n", insertbefore: BOF, backup: true}}
  block_spaced: {blockinfile: {path: "{{ d }}/conf", block: x, insertafter: ^port, prepend_newline: true, append_newline: true}}
  block_before: {blockinfile: {path: "{{ d }}/conf", block: x, insertbefore: ^old, marker: "<{mark}>", marker_begin: a, marker_end: z}}
  block_multiline: {blockinfile: {path: "{{ d }}/conf", block: x, insertafter: '(?m)^port 1\n#debug'}}
  block_start: {blockinfile: {path: "{{ d }}/conf", block: x, insertbefore: BOF}}
  block_remove: {blockinfile: {path: "{{ d }}/block", state: absent}}
  block_remove_none: {blockinfile: {path: "{{ d }}/open", state: absent}}
  block_emptied: {blockinfile: {path: "{{ d }}/block", block: ""}}
  block_create: {blockinfile: {path: "{{ d }}/a/new", block: x, create: true}}
  block_create_empty: {blockinfile: {path: "{{ d }}/new", create: true}}
  block_missing: {blockinfile: {path: "{{ d }}/absent", block: x}}
  block_remove_missing: {blockinfile: {path: "{{ d }}/absent", state: absent}}
  replace_all: {replace: {path: "{{ d }}/link", regexp: '^port (\d)$', replace: 'p=\1\n', backup: true}}
  replace_after: {replace: {path: "{{ d }}/conf", regexp: ^port, replace: x, after: debug}}
  replace_before: {replace: {path: "{{ d }}/conf", regexp: port, before: debug}}
  replace_between: {replace: {path: "{{ d }}/conf", regexp: o, replace: "0", after: 'port 2', before: ' a\n'}}
  replace_no_section: {replace: {path: "{{ d }}/conf", regexp: o, after: absent}}
  replace_crlf: {replace: {path: "{{ d }}/crlf", regexp: ^one$, replace: "1"}}
  replace_latin: {replace: {path: "{{ d }}/latin", regexp: é, replace: è, encoding: latin-1}}
  replace_missing: {replace: {path: "{{ d }}/absent", regexp: x}}
  line_matched_after: {lineinfile: {path: "{{ d }}/conf", regexp: ^port, line: port 2, insertafter: tail}}
  line_after_last: {lineinfile: {path: "{{ d }}/conf", insertafter: old b, line: new}}
  line_before_first: {lineinfile: {path: "{{ d }}/conf", insertbefore: ^old, line: new, firstmatch: true}}
  line_empty_regexp: {lineinfile: {path: "{{ d }}/conf", regexp: "", line: new}}
  line_empty: {lineinfile: {path: "{{ d }}/conf", line: ""}}
  line_several: {lineinfile: {path: "{{ d }}/conf", line: "a\nb"}}
  line_backrefs_unmatched: {lineinfile: {path: "{{ d }}/conf", regexp: absent, line: new, backrefs: true}}
  line_backrefs_create: {lineinfile: {path: "{{ d }}/new", regexp: absent, line: new, backrefs: true, create: true}}
  line_only_mode: {lineinfile: {path: "{{ d }}/conf", line: port 1, mode: "0600"}}
  line_remove_search: {lineinfile: {path: "{{ d }}/conf", search_string: "t 1", state: absent, backup: true}}
  line_dollar: {lineinfile: {path: "{{ d }}/conf", regexp: '^port 1$', line: '\1 $a'}}
  line_boolean: {lineinfile: {path: "{{ d }}/conf", line: true}}
  block_open_end: {blockinfile: {path: "{{ d }}/open", block: x, insertafter: absent}}
  block_lone_marker: {blockinfile: {path: "{{ d }}/conf", block: x, marker: "# {mark}", marker_begin: start}}
  block_crlf: {blockinfile: {path: "{{ d }}/crlf", block: "a\r\nb\r\n", mode: "0600"}}
  block_blank_end: {blockinfile: {path: "{{ d }}/empty", block: "a\n\n"}}
  block_spaced_update: {blockinfile: {path: "{{ d }}/block", block: old, prepend_newline: true, append_newline: true}}
  block_no_mark: {blockinfile: {path: "{{ d }}/conf", block: x, marker: "#"}}
  replace_same: {replace: {path: "{{ d }}/conf", regexp: port, replace: port, owner: root}}
  replace_empty_match: {replace: {path: "{{ d }}/open", regexp: '^', replace: '#'}}
  replace_look_around: {replace: {path: "{{ d }}/conf", regexp: '^(?!#)(?P<word>\w+)\s', replace: '\g<word>='}}
  replace_bad_group: {replace: {path: "{{ d }}/conf", regexp: port, replace: '\3'}}
