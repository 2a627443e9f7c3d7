- name: Restore the snapshot into a scratch etcd, and read it
  cluster_send_snapshot:
    run: "{{ lookup('file', 'drill.sh') }}"
  register: cluster_drill
  changed_when: false

- name: Say what it holds
  debug:
    msg: "{{ cluster_drill.stdout }}"
  when: not ansible_check_mode
