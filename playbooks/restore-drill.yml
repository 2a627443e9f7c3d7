# Proves that a backup restores, in a scratch etcd that nothing can reach. See docs/reference/operations.md.

- name: Try the backup
  hosts: etcd
  become: true
  gather_facts: false
  vars: { kspray_playbook: restore-drill }
  run_once: true
  any_errors_fatal: true
  tasks:
    - name: Try the backup
      import_role: { name: kspray_lifecycle, tasks_from: drill }
