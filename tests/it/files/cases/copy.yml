controller: |
  mkdir -p files/tree/sub files/tree/empty templates files/parts
  echo top >files/tree/top; echo run >files/tree/sub/run; chmod 750 files/tree/sub/run
  echo odd >"files/tree/-a 'b
  é"
  ln -s top files/tree/link
  printf 'a\0b\377' >files/binary
  seq 100000 >files/numbers.big
  printf '{%% for n in [1, 2] %%}\n  {%% if n %%}\n{{ n }}é\n  {%% endif %%}\n{%% endfor %%}\n' >templates/list.j2
  printf '[[ 1 + 1 ]] {{ x }}\n' >templates/marks.j2
  printf one >files/parts/1; echo two >files/parts/2
fixture: |
  mkdir -p folder/sub parts
  echo old >owned; chown ops:ops owned; chmod 640 owned
  echo old >folder/top; chown ops folder/top; echo inner >folder/sub/inner; chmod 700 folder/sub/inner
  ln -s owned link; ln -s top folder/link
  printf b >parts/2.conf; echo a >parts/1.conf; echo hidden >parts/.0.conf; echo off >parts/3.off
ignore: [src, md5sum, changed_files]
cases:
  content: {copy: {content: "it's\n", dest: "{{ d }}/new", mode: "0600", owner: ops}}
  empty: {copy: {content: "", dest: "{{ d }}/new"}}
  mapping: {copy: {content: {b: [1, é], a: null}, dest: "{{ d }}/new"}}
  number: {copy: {content: 12, dest: "{{ d }}/new"}}
  content_to_folder: {copy: {content: x, dest: "{{ d }}/folder"}}
  odd_name: {copy: {content: x, dest: "{{ d }}/-a 'b\"\n$c é\\*"}}
  keeps_attributes: {copy: {content: new, dest: "{{ d }}/owned", backup: true}}
  only_attributes: {copy: {content: "old\n", dest: "{{ d }}/owned", mode: o+r}}
  not_forced: {copy: {content: new, dest: "{{ d }}/owned", force: false, mode: "0777"}}
  replaces_link: {copy: {content: new, dest: "{{ d }}/link"}}
  follows_link: {copy: {content: new, dest: "{{ d }}/link", follow: true}}
  binary: {copy: {src: binary, dest: "{{ d }}/folder"}}
  large: {copy: {src: numbers.big, dest: "{{ d }}/"}}
  makes_folders: {copy: {src: tree/sub/run, dest: "{{ d }}/a/b/", mode: preserve, directory_mode: "0750", group: ops}}
  no_parent: {copy: {content: x, dest: "{{ d }}/a/b"}}
  no_source: {copy: {src: absent, dest: "{{ d }}/new"}}
  valid: {copy: {content: new, dest: "{{ d }}/owned", validate: grep -q new %s}}
  invalid: {copy: {content: new, dest: "{{ d }}/owned", validate: grep -q other %s}, ignore: [rc]}
  wrong_checksum: {copy: {src: binary, dest: "{{ d }}/new", checksum: abc}, unlike: [check]}
  tree: {copy: {src: tree, dest: "{{ d }}/a", owner: ops, mode: "0640", directory_mode: "0750"}}
  tree_content: {copy: {src: tree/, dest: "{{ d }}/folder", mode: preserve, local_follow: false}}
  tree_not_forced: {copy: {src: tree/, dest: "{{ d }}/folder", force: false}}
  remote: {copy: {src: "{{ d }}/owned", dest: "{{ d }}/folder", remote_src: true}}
  remote_preserving: {copy: {src: "{{ d }}/link", dest: "{{ d }}/new", remote_src: true, mode: preserve}}
  remote_missing: {copy: {src: "{{ d }}/absent", dest: "{{ d }}/new", remote_src: true}}
  remote_tree: {copy: {src: "{{ d }}/folder", dest: "{{ d }}/new", remote_src: true, group: ops}, ignore: [dest]}
  remote_tree_content: {copy: {src: "{{ d }}/folder/", dest: "{{ d }}/parts", remote_src: true}, before: rm folder/link}
  template: {template: {src: list.j2, dest: "{{ d }}/folder", lstrip_blocks: true, newline_sequence: '\r\n', output_encoding: latin-1}}
  template_marks: {template: {src: marks.j2, dest: "{{ d }}/owned", variable_start_string: "[[", variable_end_string: "]]"}}
  assemble: {assemble: {src: "{{ d }}/parts", dest: "{{ d }}/owned", delimiter: '#\t#'}, unlike: [check]}
  assemble_some: {assemble: {src: "{{ d }}/parts", dest: "{{ d }}/new", regexp: conf$, ignore_hidden: true, mode: "0600"}, unlike: [check]}
  assemble_local: {assemble: {src: parts, dest: "{{ d }}/new", remote_src: false}, unlike: [check], ignore: [msg]}
  assemble_nothing: {assemble: {src: "{{ d }}/absent", dest: "{{ d }}/new"}, unlike: [check]}
  boolean: {copy: {content: true, dest: "{{ d }}/new"}}
  list: {copy: {content: "{{ [1, 'a'] }}", dest: "{{ d }}/new"}}
  same_as_link: {copy: {content: "old\n", dest: "{{ d }}/link"}}
  dangling: {copy: {content: new, dest: "{{ d }}/dangling", follow: true}, before: ln -s absent dangling}
  into_linked_folder: {copy: {src: binary, dest: "{{ d }}/way"}, before: ln -s folder way, ignore: [path]}
  hard_linked: {copy: {content: new, dest: "{{ d }}/owned"}, before: ln owned twin}
  group_folder: {copy: {content: new, dest: "{{ d }}/folder/new"}, before: "chgrp ops folder; chmod g+s folder"}
  as_user: {copy: {content: new, dest: "{{ d }}/folder/top"}, before: "chown ops:ops folder folder/top", become: false}
  as_user_refused: {copy: {content: new, dest: "{{ d }}/new"}, become: false}
  unsafe: {copy: {content: new, dest: "{{ d }}/owned", unsafe_writes: true}, become: false}
  unknown_owner: {copy: {content: new, dest: "{{ d }}/folder/top", owner: nobody_at_all}, after: echo old >folder/top}
  symbolic_mode: {copy: {content: new, dest: "{{ d }}/new", mode: "u+x,o-r"}}
  set_id: {copy: {content: new, dest: "{{ d }}/new", mode: "6755", owner: ops}}
  file_with_slash: {copy: {src: binary, dest: "{{ d }}/owned/"}, unlike: [check]}
  not_forced_new: {copy: {src: binary, dest: "{{ d }}/new", force: false}}
  tree_of_one: {copy: {src: tree/sub/, dest: "{{ d }}/new"}, unlike: [first, again]}
  tree_backup: {copy: {src: tree/, dest: "{{ d }}/folder", backup: true}, before: rm folder/link, ignore: [backup_file]}
  tree_owners: {copy: {src: tree/, dest: "{{ d }}/folder", group: ops, directory_mode: "0700"}}
  remote_backup: {copy: {src: "{{ d }}/parts/1.conf", dest: "{{ d }}/parts/2.conf", remote_src: true, backup: true, validate: grep -q a %s}}
  remote_not_forced: {copy: {src: "{{ d }}/parts/1.conf", dest: "{{ d }}/owned", remote_src: true, force: false}}
  remote_makes_folders: {copy: {src: "{{ d }}/owned", dest: "{{ d }}/a/b/", remote_src: true, owner: ops}}
  remote_tree_into: {copy: {src: "{{ d }}/folder", dest: "{{ d }}/parts/", remote_src: true, mode: "0750"}}
  template_preserving: {template: {src: list.j2, dest: "{{ d }}/new", mode: preserve, trim_blocks: false}}
  template_undefined: {template: {src: marks.j2, dest: "{{ d }}/new"}}
  template_not_forced: {template: {src: list.j2, dest: "{{ d }}/owned", force: false}}
  assemble_backup: {assemble: {src: "{{ d }}/parts", dest: "{{ d }}/owned", backup: true, validate: grep -q a %s}, unlike: [check], ignore: [validation]}
  remote_tree_followed: {copy: {src: "{{ d }}/folder", dest: "{{ d }}/new", remote_src: true, local_follow: true}, ignore: [dest]}
