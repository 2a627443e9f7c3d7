# Gathers every host's logs, without secrets. It needs no state and no working cluster. See docs/reference/operations.md.

- name: Gather the logs
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: diagnose }
  tasks:
    - name: Choose the folder
      set_fact:
        cluster_logs: "{{ diagnose_folder | default(now(utc=true, fmt='diagnose-%Y%m%dT%H%M%SZ')) }}"
      run_once: true

    - name: Fetch the host's logs
      cluster_diagnose:
        dest: "{{ cluster_logs }}"

    - name: Say where they are
      debug:
        msg: "The logs {{ 'would be' if ansible_check_mode else 'are' }} in {{ cluster_logs }}"
      run_once: true
