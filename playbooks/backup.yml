# Writes etcd's data, the keys and the spec to one archive. See docs/reference/operations.md.

- name: Back the cluster up
  hosts: etcd:kube_control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  vars: { kspray_playbook: backup, cluster_tolerates_loss: true }
  tasks:
    - name: Recall the cluster
      import_role: { name: kspray_lifecycle, tasks_from: recall }

    - name: Back it up
      import_role: { name: kspray_lifecycle, tasks_from: backup }
