# The documented options that no other group uses.
equipped: true
controller: |
  mkdir -p files/parts templates pack
  echo one >files/parts/1; echo new >pack/kept; touch -d 2020-01-01 pack/kept
  tar --owner=0 --group=0 -czf files/pack.tar.gz -C pack kept
  printf '<%% if true %%>a<%% endif %%><# b #>\n' >templates/marks.j2
  printf '#!/bin/sh\ntouch ran\n' >files/run.sh
fixture: |
  mkdir parts out; echo one >parts/1; echo mine >out/kept
  printf 'a\nb\n' >conf; ln -s conf link; printf 'caf\351\n' >latin
  printf '#!/bin/sh\nprintf "Name: "; read a; echo "$a" >answer\n' >ask; chmod +x ask
  touch -a -d 2020-01-01 conf; tar --owner=0 --group=0 -cf parts.tar parts/1 --mtime 2020-01-01
cases:
  assemble: {assemble: {src: "{{ d }}/parts", dest: "{{ d }}/whole", owner: ops, group: ops, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}, unlike: [check]}
  assemble_as_it_is: {assemble: {src: parts, remote_src: false, decrypt: false, dest: "{{ d }}/whole"}, unlike: [check], ignore: [src, msg]}
  block: {blockinfile: {path: "{{ d }}/conf", block: c, owner: ops, group: ops, validate: grep c %s, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}}
  block_encoded: {blockinfile: {path: "{{ d }}/latin", block: thé, encoding: latin-1}}
  block_invalid: {blockinfile: {path: "{{ d }}/conf", block: c, validate: grep z %s}}
  command_input: {command: {cmd: wc -c, stdin: abc, stdin_add_newline: false}}
  copy: {copy: {src: parts/1, dest: "{{ d }}/new", decrypt: false, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u}, ignore: [src]}
  cron: {cron: {cron_file: "{{ d }}/table", user: ops, name: one, job: run, day: 1, month: "*/2"}}
  expect: {expect: {command: ./ask, chdir: "{{ d }}", creates: answer, responses: {Name: x}, timeout: 10}, ignore: [msg, stderr]}
  expect_removes: {expect: {command: ./ask, chdir: "{{ d }}", removes: absent, responses: {Name: x}}, ignore: [msg, stderr]}
  fetch: {fetch: {src: "{{ d }}/conf", dest: unchecked/, flat: true, validate_checksum: false}, ignore: [dest]}
  file: {file: {path: "{{ d }}/conf", modification_time: "2021-02-03", modification_time_format: "%Y-%m-%d", selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}, after: date -r conf +%F >day}
  find_by_access: {find: {paths: "{{ d }}", patterns: conf, age: 1w, age_stamp: ctime}}
  find_sums: {find: {paths: "{{ d }}", patterns: conf, get_checksum: true, checksum_algorithm: sha256}}
  find_encoded: {find: {paths: "{{ d }}", patterns: latin, contains: café, encoding: latin-1}}
  line: {lineinfile: {path: "{{ d }}/conf", line: c, owner: ops, group: ops, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}}
  line_encoded: {lineinfile: {path: "{{ d }}/latin", regexp: café, line: thé, encoding: latin-1}}
  raw: {raw: "printf %s ${BASH_VERSION:+bash}", args: {executable: /bin/bash}, ignore: [stderr]}
  replace: {replace: {path: "{{ d }}/conf", regexp: a, replace: c, group: ops, mode: "0640", validate: grep c %s, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}}
  script: {script: run.sh, args: {chdir: "{{ d }}", removes: "{{ d }}/absent"}}
  slurp_plain: {slurp: {src: "{{ d }}/conf", armor: false}}
  stat_brief: {stat: {path: "{{ d }}/conf", get_attributes: false, get_mime: false}}
  tempfile: {tempfile: {path: "{{ d }}", prefix: own.ansible.}}
  template: {template: {src: marks.j2, dest: "{{ d }}/link", follow: true, backup: true, block_start_string: "<%", block_end_string: "%>", comment_start_string: "<#", comment_end_string: "#>", owner: ops, group: ops, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}, ignore: [src]}
  unarchive: {unarchive: {src: "{{ d }}/parts.tar", dest: "{{ d }}/out", copy: false, io_buffer_size: 4096, validate_certs: false, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}, unlike: [check], ignore: [extract_results]}
  unarchive_older: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/out", keep_newer: true, decrypt: false}, unlike: [check, first, again]}
  wait_message: {wait_for: {path: "{{ d }}/absent", timeout: 1, sleep: 1, msg: own words}}
  wait_drained: {wait_for: {port: 9, state: drained, timeout: 5, exclude_hosts: [127.0.0.1], active_connection_states: [ESTABLISHED]}, unlike: [first, again]}
  wait_stopped: {wait_for: {port: 9, state: stopped, connect_timeout: 1, delay: 0}}
  repository:
    yum_repository:
      name: own
      description: Own
      reposdir: "{{ d }}"
      metalink: https://example.org/link
      bandwidth: 1M
      cost: 5
      countme: true
      deltarpm_percentage: 50
      enablegroups: false
      failovermethod: priority
      gpgkey: [file:///a, file:///b]
      include: file:///more
      includepkgs: [a, b*]
      ip_resolve: IPv4
      metadata_expire: 1h
      module_hotfixes: true
      proxy: _none_
      proxy_username: u
      proxy_password: unsaid-1
      username: u
      password: unsaid-2
      repo_gpgcheck: true
      retries: 3
      s3_enabled: false
      skip_if_unavailable: true
      sslcacert: /a
      sslclientcert: /b
      sslclientkey: /c
      sslverify: false
      throttle: 5k
      timeout: 5
      owner: ops
      group: ops
      mode: "0640"
      selevel: s0
      serole: object_r
      setype: etc_t
      seuser: system_u
      unsafe_writes: true
  repository_mirrors: {yum_repository: {name: own, description: Own, reposdir: "{{ d }}", mirrorlist: "https://example.org/list"}}
  group_range: {group: {name: ranged, gid_min: 4000, gid_max: 4010}}
  group_shared: {group: {name: shared, gid: 0, non_unique: true, system: true}}
  group_forced: {group: {name: busy, state: absent, force: true}, before: useradd --user-group --uid 4300 busy}
  user:
    user: {name: own, uid_min: 4100, uid_max: 4110, home: "{{ d }}/home", skeleton: "{{ d }}/parts", create_home: true, shell: /bin/sh, password_expire_warn: 3, password_expire_account_disable: 9}
    after: getent shadow own | cut -d ':' -f 6,7 >ages
    ignore: [group]
    unlike: [again]
  user_twin: {user: {name: twin, uid: 0, group: root, non_unique: true, home: "{{ d }}/home", umask: "077", system: true}}
  user_moved: {user: {name: mover, home: "{{ d }}/moved", move_home: true}, before: useradd -u 4400 -g ops -d "$PWD/parts" mover}
  user_key:
    user: {name: keyed, uid: 4200, group: ops, home: "{{ d }}/home", skeleton: "{{ d }}/parts", generate_ssh_key: true, ssh_key_bits: 2048, ssh_key_comment: own, ssh_key_file: key}
    after: ssh-keygen -lf home/key | cut -d ' ' -f 1,3- >kind; rm home/key*
    ignore: [ssh_fingerprint, ssh_public_key]
  user_forced: {user: {name: gone, state: absent, force: true, remove: true}, before: useradd -u 4500 -g ops -d "$PWD/home" -m gone, ignore: [stderr]}
  user_elsewhere: {user: {name: other, uid: 4600, group: ops, create_home: false, hidden: true, login_class: staff, authorization: a, profile: p, role: r}}
  user_member: {user: {name: member}, before: "useradd -u 4700 -g ops -G mail,adm -M member"}
  user_joins: {user: {name: joins, groups: [mail], append: true}, before: useradd -u 4800 -g ops -G news -M joins}
