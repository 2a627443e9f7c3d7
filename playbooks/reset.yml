# Ends the cluster, and removes what kspray installed. See docs/reference/operations.md.

- name: Reset the hosts
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: reset }
  any_errors_fatal: true
  tasks:
    - name: Look at the host
      cluster_survey:
      register: cluster_survey
      ignore_unreachable: true

    - name: Work out what ends
      cluster_plan_reset:
        hosts: "{{ ansible_play_hosts_all }}"
      register: cluster_reset
      run_once: true

    - name: Ask first
      import_role: { name: kspray_lifecycle, tasks_from: confirm }
      vars: { cluster_plan: "{{ cluster_reset.plan }}" }

    - name: Clean the host
      import_role: { name: kspray_lifecycle, tasks_from: reset }
      when: cluster_survey is reachable

    - name: Forget the cluster, and keep its backups
      cluster_forget:
        all: true
      run_once: true
      when: cluster_reset.whole

    - name: Name the hosts that are left
      fail:
        msg: this host did not answer, and is not reset
      when: cluster_survey is unreachable
