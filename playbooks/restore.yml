# Builds the cluster of a backup on the inventory's hosts. See docs/reference/operations.md.

- name: Plan the restore
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: restore }
  any_errors_fatal: true
  tasks:
    - name: Look at the host
      cluster_survey:

    - name: Check the hosts and the spec against the backup
      cluster_plan_restore:
      register: cluster_restore
      run_once: true

    - name: Ask first
      import_role: { name: kspray_lifecycle, tasks_from: confirm }
      vars: { cluster_plan: "{{ cluster_restore.plan }}" }

    - name: Take the backup's keys, and fetch releases
      cluster_resolve:
      run_once: true

    # Without their records, the kubelet and the add-ons start afresh too.
    - name: Stop a control plane that still runs
      cluster_ensure:
        done: test ! -d /var/lib/kspray/steps
        run: rm -rf /var/lib/kspray/steps /etc/kubernetes/manifests/kube-apiserver.yaml
          /etc/kubernetes/manifests/kube-controller-manager.yaml /etc/kubernetes/manifests/kube-scheduler.yaml

    - name: Wait until it has stopped
      cluster_wait:
        ready: test -z "$(ss -Hltn 'sport = {{ cluster.apiPort }}')"
      when: cluster_node.controlPlane

- name: Build the cluster on the snapshot
  import_playbook: cluster.yml
  vars: { cluster_operation: restore }

- name: Finish the restore
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Finish
      import_role: { name: kspray_lifecycle, tasks_from: finish }
