fixture: |
  mkdir -p sub/deep .hidden
  printf abc >a.log; printf 'one\ntwo 2\n' >sub/b.log; : >sub/deep/c.txt; : >.d.log; : >.hidden/e.log
  printf x >"odd 'é
  .txt"
  chown ops sub/b.log; chmod 4750 sub/b.log; chown 4321:4321 sub/deep/c.txt; touch -d '2020-01-02 03:04:05' a.log
  ln -s a.log link; ln -s absent dangling; ln -s sub/deep short
ignore: [wusr, rusr, xusr, wgrp, rgrp, xgrp, woth, roth, xoth, isblk, ischr, isfifo, issock]
cases:
  stat: {stat: {path: "{{ d }}/sub/b.log"}}
  stat_folder: {stat: {path: "{{ d }}/sub"}}
  stat_link: {stat: {path: "{{ d }}/link"}}
  stat_dangling: {stat: {path: "{{ d }}/dangling"}}
  stat_followed: {stat: {path: "{{ d }}/link", follow: true, checksum_algorithm: sha256}}
  stat_nameless: {stat: {path: "{{ d }}/sub/deep/c.txt", get_checksum: false}}
  stat_missing: {stat: {path: "{{ d }}/dangling", follow: true}}
  slurp: {slurp: {src: "{{ d }}/link"}}
  slurp_folder: {slurp: {src: "{{ d }}/sub"}}
  find_top: {find: {paths: "{{ d }}", get_checksum: true}}
  find_hidden: {find: {paths: "{{ d }}/", patterns: "*.log,*.none", excludes: "[ab].*", hidden: true, recurse: true}}
  find_in_hidden: {find: {paths: "{{ d }}", patterns: "e*", recurse: true}}
  find_regex: {find: {paths: "{{ d }}", patterns: '[a-c]\.', use_regex: true, recurse: true, size: -3, depth: 2}, ignore: [examined]}
  find_old: {find: {paths: "{{ d }}", age: 52w, file_type: any}}
  find_young: {find: {paths: "{{ d }}/sub", age: -1d, file_type: directory}}
  find_links: {find: {paths: "{{ d }}", file_type: link}}
  find_followed: {find: {paths: "{{ d }}", patterns: [c.txt, link], follow: true, recurse: true}}
  find_mode: {find: {paths: "{{ d }}", mode: "u=x", exact_mode: false, recurse: true}}
  find_contains: {find: {paths: "{{ d }}", contains: 'two \d$', recurse: true}}
  find_line_start: {find: {paths: "{{ d }}", contains: bc}}
  find_anywhere: {find: {paths: "{{ d }}", contains: bc, read_whole_file: true}}
  find_limited: {find: {paths: "{{ d }}", patterns: "*.log", recurse: true, limit: 1}, ignore: [examined]}
  find_nowhere: {find: {paths: ["{{ d }}/absent", "{{ d }}/sub/deep"]}}
  fetch: {fetch: {src: "{{ d }}/link", dest: "got-{{ inventory_hostname }}/", flat: true}, ignore: [dest]}
  fetch_missing: {fetch: {src: "{{ d }}/absent", dest: got}}
  fetch_optional: {fetch: {src: "{{ d }}/absent", dest: got, fail_on_missing: false}}
  tempfile: {tempfile: {path: "{{ d }}", suffix: .x}}
  tempfile_folder: {tempfile: {path: "{{ d }}", state: directory}}
  stat_below_file: {stat: {path: "{{ d }}/a.log/x"}}
  stat_unreadable: {stat: {path: "{{ d }}/a.log"}, before: chmod 600 a.log, become: false}
  stat_closed: {stat: {path: "{{ d }}/sub/b.log"}, before: chmod 700 sub, become: false}
  stat_pipe: {stat: {path: "{{ d }}/pipe", checksum_algorithm: md5}, before: mkfifo pipe}
  stat_link_to_nowhere: {stat: {path: "{{ d }}/far"}, before: ln -s a/b/c far}
  slurp_missing: {slurp: {src: "{{ d }}/absent"}}
  find_any_sized: {find: {paths: "{{ d }}", file_type: any, size: 4, patterns: "[als]*"}}
  find_exact_mode: {find: {paths: "{{ d }}", mode: "4750", recurse: true}}
  find_regex_excludes: {find: {paths: "{{ d }}", patterns: [.*log, .*txt], excludes: a, use_regex: true}}
  find_excluded_folder: {find: {paths: "{{ d }}", excludes: sub, patterns: "b*", recurse: true}}
  find_file_path: {find: {paths: "{{ d }}/a.log"}}
  find_depth: {find: {paths: "{{ d }}", depth: 1, recurse: true, file_type: directory}, ignore: [examined]}
  find_in_closed: {find: {paths: "{{ d }}", patterns: "*.log", recurse: true}, before: chmod 700 sub, become: false}
  fetch_folder: {fetch: {src: "{{ d }}/sub", dest: got}}
  fetch_nested: {fetch: {src: "{{ d }}/sub/b.log", dest: got}, ignore: [dest]}
  stat_through_links: {stat: {path: "{{ d }}/far"}, before: ln -s ./short/../dangling/x near; ln -s "$PWD/near" far}
  stat_loop: {stat: {path: "{{ d }}/loop", follow: true}, before: ln -s loop loop}
  find_followed_links: {find: {paths: "{{ d }}", file_type: link, follow: true, recurse: true}}
  find_closed_root: {find: {paths: "{{ d }}/sub"}, before: chmod 700 sub, become: false}
