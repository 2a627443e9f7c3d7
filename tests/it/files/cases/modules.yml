controller: |
  mkdir -p library collections/ansible_collections/acme/tools/plugins/modules collections/ansible_collections/acme/tools/meta
  cat >library/marker.sh <<'END'
  #!/bin/sh
  . "$1"
  if [ -e "$path" ]; then changed=false; else changed=true; [ "$_ansible_check_mode" = True ] || printf '%s|' "$text" "$list" "$nothing" "$GREETING" >"$path"; fi
  echo noise; echo "{\"changed\": $changed, \"ansible_facts\": {\"marked\": 1}, \"_ansible_hidden\": 1}"
  END
  cat >library/mirror <<'END'
  #!/bin/sh
  # WANT_JSON
  sed 's/, "_ansible_check_mode.*/}/' "$1"
  END
  cat >library/inlined <<'END'
  #!/bin/sh
  sed 's/, "_ansible_check_mode.*/}/' <<'JSON'
  <<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>
  JSON
  exit 2
  END
  printf '#!/bin/sh\necho a=b; echo oops >&2; exit 1\n' >library/garbled
  printf '#!/bin/sh\necho \047{"ping": "own"}\047\n' >library/ping
  printf '#!/absent/lang\necho \047{"ran": true}\047\n' >library/exotic
  cp library/mirror collections/ansible_collections/acme/tools/plugins/modules/mirror.sh
  echo 'plugin_routing: {modules: {renamed: {redirect: acme.tools.mirror}, make: {redirect: ansible.builtin.file}}}' >collections/ansible_collections/acme/tools/meta/runtime.yml
cases:
  key_value: {marker: {path: "{{ d }}/made", text: "it's $a\né", list: [1, x], nothing: null}, environment: {GREETING: hello}}
  json_file: {mirror: {changed: true, nested: {a: [1.5, null]}, text: "é \"q\""}}
  json_inlined: {inlined: text=one}
  failing: {mirror: {failed: true, msg: refused, rc: 0}}
  bad_code: {mirror: {rc: 3}}
  skipping: {mirror: {skipped: true}}
  garbled: {garbled: null}
  overriding: {ping: null}
  not_overridden: {ansible.builtin.ping: null}
  interpreter: {exotic: null, vars: {ansible_lang_interpreter: /bin/sh}}
  no_interpreter: {exotic: null, ignore: [stdout]}
  in_collection: {acme.tools.mirror: {a: 1}}
  by_keyword: {renamed: {a: 1}, collections: [acme.tools]}
  redirected_home: {acme.tools.make: {path: "{{ d }}/new", state: directory}}
  job: {mirror: {changed: true, a: 1}, async: 60, poll: 1, unlike: [check], ignore: [ansible_job_id, results_file]}
