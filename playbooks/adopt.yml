# Takes over a running cluster that kubeadm or Kubespray built. See docs/reference/operations.md.

- name: Plan the adoption
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: adopt }
  any_errors_fatal: true
  tasks:
    - name: Look at the host
      cluster_survey:

    - name: Read the cluster
      import_role: { name: kspray_lifecycle, tasks_from: adopt }

    - name: Ask first
      import_role: { name: kspray_lifecycle, tasks_from: confirm }
      vars: { cluster_plan: "{{ cluster_adoption.plan }}" }
      when: cluster_adoption.plan | length > 0

    - name: Store the cluster's keys, and fetch releases
      cluster_resolve:
      run_once: true

    # A file of the same name hides the one in kubeadm's package.
    - name: Free the kubelet from kubeadm's settings
      cluster_ensure:
        done: grep -q 'Written by kspray' /etc/systemd/system/kubelet.service.d/10-kubeadm.conf
        run: |
          mkdir -p /etc/systemd/system/kubelet.service.d
          echo '# Written by kspray.' >/etc/systemd/system/kubelet.service.d/10-kubeadm.conf
      when: cluster_adoption.plan | length > 0 and (cluster_node.controlPlane or cluster_node.worker)

- name: Take the cluster over
  import_playbook: cluster.yml
  vars: { cluster_operation: adopt }

- name: Finish the adoption
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Record what is finished
      cluster_finish:
      run_once: true

- name: Encrypt Secrets, now that every API server can read them
  import_playbook: cluster.yml
