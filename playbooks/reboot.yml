# Reboots the cluster's hosts while it goes on serving. See docs/reference/operations.md.

- name: Plan the reboots
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: reboot }
  any_errors_fatal: true
  tasks:
    - name: Recall the cluster
      import_role: { name: kspray_lifecycle, tasks_from: recall }

    # The record holds the boot id from before: 0 means the reboot is owed, 1 that it is over, 2 no record.
    - name: See what an earlier run has left
      command: grep -qxFf /proc/sys/kernel/random/boot_id /var/lib/kspray/reboot
      register: cluster_reboot
      changed_when: false
      failed_when: false
      check_mode: false

    - name: Choose those hosts, or else all
      group_by:
        key: cluster_rebooting
      changed_when: false
      when:
        - inventory_hostname in cluster.nodes
        - cluster_reboot.rc != 2 or ansible_play_hosts | map('extract', hostvars, ['cluster_reboot', 'rc']) | min == 2

    - name: Plan the drains
      import_role: { name: kspray_lifecycle, tasks_from: plan-drain }
      vars:
        cluster_draining: "{{ groups.cluster_rebooting | map('lower') | intersect(cluster.nodesInRun) }}"

    - name: Ask first
      import_role: { name: kspray_lifecycle, tasks_from: confirm }
      vars: { cluster_plan: "This drains and reboots {{ groups.cluster_rebooting | join(', ') }}." }

    - name: Record that the reboot is owed
      cluster_ensure:
        done: test -f /var/lib/kspray/reboot
        run: cat /proc/sys/kernel/random/boot_id >/var/lib/kspray/reboot
      when: "'cluster_rebooting' in group_names"

- name: Reboot etcd and the control plane
  hosts: etcd:kube_control_plane:&cluster_rebooting
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Reboot the host
      import_role: { name: kspray_lifecycle, tasks_from: reboot-host }

- name: Reboot the workers
  hosts: cluster_rebooting:!etcd:!kube_control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: "{{ node_batch | default('20%') }}"
  tasks:
    - name: Reboot the host
      import_role: { name: kspray_lifecycle, tasks_from: reboot-host }
