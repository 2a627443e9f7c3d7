# What `kspray status` runs. It changes nothing.

- name: Look at the cluster
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  vars: { kspray_playbook: status, cluster_tolerates_loss: true }
  tasks:
    - name: Recall the cluster
      import_role: { name: kspray_lifecycle, tasks_from: recall }

    - name: Read the host's health
      cluster_inspect:
      when: "'cluster_members' in group_names"

    - name: Report
      run_once: true
      block:
        - name: Make the table
          cluster_status:
            hosts: "{{ ansible_play_hosts_all }}"
          register: cluster_status

        - name: Show the table
          debug:
            msg: "{{ cluster_status.lines }}"

        - name: Fail for a cluster that needs care
          fail:
            msg: the cluster is not healthy
          when: not cluster_status.healthy
