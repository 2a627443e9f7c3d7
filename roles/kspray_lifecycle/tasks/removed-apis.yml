- name: Find the objects that were written through an API that the upgrade removes
  cluster_wait:
    ready: |
      goal={{ cluster_upgrade.last.split('.')[1] }}
      {{ lookup('file', 'removed-apis.sh') }}
    timeout: 60
  register: cluster_removed
  check_mode: false
  run_once: true
  delegate_to: "{{ cluster.primary }}"

- name: Name them
  debug:
    msg: "{{ ['These objects stay, but whatever writes them must use a newer API:'] + cluster_removed.stdout_lines }}"
  run_once: true
  when: cluster_removed.stdout | length > 0
