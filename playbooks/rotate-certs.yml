# An ordinary run, in which every certificate is issued anew. See docs/reference/operations.md.

- name: Choose the certificates
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: rotate-certs }
  any_errors_fatal: true
  tasks:
    - name: Look at the host
      cluster_survey:

    - name: Have every certificate issued anew
      cluster_renew:
      run_once: true

- name: Bring them into use
  import_playbook: cluster.yml
