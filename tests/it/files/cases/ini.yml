fixture: |
  printf 'top = 1\n\n[main]\n; about size\nsize=small\n#level = low\nmany = a\nmany = b\nflag\n\n# trailing\n[peer]\nkey = 1\n[peer]\nkey = 2\n' >ini
  printf '[a]\nx = 1' >open
  printf '\357\273\277[a]\r\nx = 1\r\n' >windows
  ln -s ini link
cases:
  change: {ini_file: {path: "{{ d }}/ini", section: main, option: size, value: big, backup: true}}
  spaces: {ini_file: {path: "{{ d }}/ini", section: main, option: size, value: small}}
  spaces_ignored: {ini_file: {path: "{{ d }}/ini", section: main, option: size, value: small, ignore_spaces: true}}
  add: {ini_file: {path: "{{ d }}/ini", section: main, option: new, value: 1, no_extra_spaces: true}}
  revive: {ini_file: {path: "{{ d }}/ini", section: main, option: level, value: high}}
  keep_comment: {ini_file: {path: "{{ d }}/ini", section: main, option: level, value: high, modify_inactive_option: false}}
  exclusive: {ini_file: {path: "{{ d }}/ini", section: main, option: many, value: b}}
  values: {ini_file: {path: "{{ d }}/ini", section: main, option: many, values: [c, b, d]}}
  additive: {ini_file: {path: "{{ d }}/ini", section: main, option: many, values: [b, c], exclusive: false}}
  empty_value: {ini_file: {path: "{{ d }}/ini", section: main, option: size, value: ""}}
  no_value: {ini_file: {path: "{{ d }}/ini", section: main, option: bare, allow_no_value: true}}
  drop_value: {ini_file: {path: "{{ d }}/ini", section: main, option: size, allow_no_value: true}}
  give_value: {ini_file: {path: "{{ d }}/ini", section: main, option: flag, value: "on"}}
  value_needed: {ini_file: {path: "{{ d }}/ini", section: main, option: size}}
  no_section: {ini_file: {path: "{{ d }}/ini", option: other, value: 2}}
  no_section_first: {ini_file: {path: "{{ d }}/open", option: other, value: 2}}
  new_section: {ini_file: {path: "{{ d }}/open", section: b, option: y, value: true}}
  only_section: {ini_file: {path: "{{ d }}/ini", section: b, allow_no_value: true}}
  open_end: {ini_file: {path: "{{ d }}/open", section: a, option: x, value: 1}}
  windows: {ini_file: {path: "{{ d }}/windows", section: a, option: y, value: 2}}
  create: {ini_file: {path: "{{ d }}/a/new", section: a, option: x, value: 1, mode: "0600"}}
  not_created: {ini_file: {path: "{{ d }}/new", section: a, option: x, value: 1, create: false}}
  replaces_link: {ini_file: {path: "{{ d }}/link", option: top, value: 2}}
  follows_link: {ini_file: {path: "{{ d }}/link", option: top, value: 2, follow: true}}
  remove: {ini_file: {path: "{{ d }}/ini", section: main, option: many, state: absent}}
  remove_one: {ini_file: {path: "{{ d }}/ini", section: main, option: many, value: a, exclusive: false, state: absent}}
  remove_section: {ini_file: {path: "{{ d }}/ini", section: main, state: absent}}
  remove_missing: {ini_file: {path: "{{ d }}/new", section: main, state: absent}}
  chosen: {ini_file: {path: "{{ d }}/ini", section: peer, section_has_values: [{option: key, value: 2}], option: x, value: 1}}
  chosen_new: {ini_file: {path: "{{ d }}/ini", section: peer, section_has_values: [{option: key, value: 3}], option: x, value: 1}}
  chosen_removed: {ini_file: {path: "{{ d }}/ini", section: peer, section_has_values: [{option: key, value: 2}], state: absent}}
  windows_same: {ini_file: {path: "{{ d }}/windows", section: a, option: x, value: 1}}
