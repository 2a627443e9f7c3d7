controller: |
  mkdir -p files pack/bin tree/sub tree/cache
  echo notes >pack/notes.txt; echo tool >pack/bin/tool; chmod 750 pack/bin/tool
  python3 -m zipfile -c files/pack.zip pack
  ln -s notes.txt pack/link
  tar --sort=name --owner=0 --group=0 -czf files/pack.tar.gz pack
  tar --sort=name --owner=0 --group=0 -czf files/dot.tar.gz -C pack/bin .
  echo top >tree/top; echo run >tree/sub/run; chmod 750 tree/sub/run; echo x >tree/cache/x; echo y >tree/y.tmp
  ln -s top tree/link
fixture: |
  mkdir -p out logs/old mirror/stale
  echo a >logs/a.log; echo b >logs/old/b.log; echo c >logs/c.txt
  echo edited >out/notes.txt
  echo older >mirror/top; echo x >mirror/stale/x; echo kept >mirror/kept.tmp
  tar -cf logs.tar logs/a.log
ignore: [src, extract_results, size, cmd]
cases:
  unpack: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/out", list_files: true}, unlike: [check]}
  unpack_owned: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/out", owner: ops, mode: go-rx}, unlike: [check]}
  unpack_stripped: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/out", extra_opts: [--strip-components=1], exclude: [pack/bin]}, hosts: [dash, bash], unlike: [check]}
  unpack_included: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/out", include: [pack/bin/tool]}, unlike: [check]}
  unpack_remote: {unarchive: {src: "{{ d }}/logs.tar", dest: "{{ d }}/out", remote_src: true, creates: "{{ d }}/out/logs"}, unlike: [check]}
  unpack_zip: {unarchive: {src: pack.zip, dest: "{{ d }}/out", mode: "0755"}, hosts: [busybox], unlike: [check]}
  unpack_nowhere: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/absent"}}
  unpack_garbage: {unarchive: {src: "{{ d }}/logs/a.log", dest: "{{ d }}/out", remote_src: true}, ignore: [rc, stdout], unlike: [check]}
  pack_folder: {archive: {path: "{{ d }}/logs/old", dest: "{{ d }}/old.tar.gz", mode: "0600"}}
  pack_glob: {archive: {path: "{{ d }}/logs/*.*", exclude_path: "{{ d }}/logs/*.txt", dest: "{{ d }}/new.tar", format: tar}, ignore: [expanded_paths]}
  pack_one: {archive: {path: "{{ d }}/logs/a.log", remove: true}}
  pack_incomplete: {archive: {path: ["{{ d }}/logs/a.log", "{{ d }}/absent"], dest: "{{ d }}/new.tar.gz"}}
  pack_removing: {archive: {path: "{{ d }}/logs/old", dest: "{{ d }}/old.tar.gz", remove: true}}
  pack_without_dest: {archive: {path: "{{ d }}/logs"}}
  sync: {synchronize: {src: tree, dest: "{{ d }}/out"}, ignore: [msg]}
  sync_deleting: {synchronize: {src: tree/, dest: "{{ d }}/mirror", delete: true, rsync_opts: [--exclude=*.tmp, --exclude=/cache/]}, ignore: [msg]}
  sync_file: {synchronize: {src: tree/sub/run, dest: "{{ d }}/renamed", rsync_opts: ["--chown=ops:ops", "--chmod=F600"]}, ignore: [msg]}
  sync_existing: {synchronize: {src: tree/, dest: "{{ d }}/mirror", existing_only: true, checksum: true}, ignore: [msg]}
  sync_plain: {synchronize: {src: tree/, dest: "{{ d }}/new", archive: false, recursive: true, copy_links: true, checksum: true}, ignore: [msg]}
  unpack_over_edits: {unarchive: {src: "{{ d }}/logs.tar", dest: "{{ d }}", remote_src: true}, before: echo edit >logs/a.log, unlike: [check]}
  unpack_as_user: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/out"}, before: chown ops out, become: false, unlike: [check]}
  unpack_by_link: {unarchive: {src: pack.tar.gz, dest: "{{ d }}/way/", group: ops, exclude: ["*.txt"]}, before: ln -s out way, hosts: [dash, bash], unlike: [check]}
  unpack_dot: {unarchive: {src: dot.tar.gz, dest: "{{ d }}/out", owner: ops, mode: "0751"}, hosts: [dash, bash], unlike: [check]}
  unpack_missing: {unarchive: {src: "{{ d }}/absent", dest: "{{ d }}/out", remote_src: true}, ignore: [rc, stdout]}
