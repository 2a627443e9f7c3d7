# Replaces the cluster, etcd and front-proxy authorities, in stages that each reach every host before
# the next begins. See docs/reference/operations.md.

- name: Plan the rotation
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: rotate-ca }
  any_errors_fatal: true
  tasks:
    - name: Recall the cluster
      import_role: { name: kspray_lifecycle, tasks_from: recall }

    - name: Refuse to leave out any task
      fail:
        msg: a stage that missed some hosts would cut them off, so rotate-ca takes no --skip-tags
      run_once: true
      when: ansible_skip_tags | length > 0

    - name: Ask first
      import_role: { name: kspray_lifecycle, tasks_from: confirm }
      vars:
        cluster_plan:
          - This replaces the authorities and every certificate on {{ cluster.nodes | join(', ') }}.
          - Every kubeconfig that was issued so far stops working.

- name: Trust the new authorities too
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Begin the stage
      cluster_rotate_authorities: { stage: 1 }
      run_once: true
      register: cluster_authorities

# Where the old authorities can vouch for the new, etcd and the control plane need no restart to learn of these.
- name: Bring it to every host
  import_playbook: cluster.yml
  vars: { cluster_restarts_wait: "{{ cluster_authorities.can_bridge }}" }

- name: Sign with the new authorities
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Begin the stage
      cluster_rotate_authorities: { stage: 2 }
      run_once: true

# etcd and the API server take up their own certificates while they run.
- name: Bring it to every host
  import_playbook: cluster.yml
  vars: { cluster_servers_reload: true }

- name: Stop trusting the old authorities
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Begin the stage
      cluster_rotate_authorities: { stage: 3 }
      run_once: true

- name: Bring it to every host
  import_playbook: cluster.yml

- name: Finish the rotation
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: End the last stage
      cluster_rotate_authorities: { stage: 4 }
      run_once: true

    - name: Store the state
      cluster_resolve:
      run_once: true

    - name: Give the control plane the new state
      cluster_certificates:
      when: cluster_node.controlPlane
