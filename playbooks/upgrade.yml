# Moves a running cluster to the versions of its spec, and towards the defaults for the rest. See docs/reference/operations.md.

- name: Plan the upgrade
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: upgrade }
  any_errors_fatal: true
  tasks:
    - name: Recall the cluster
      import_role: { name: kspray_lifecycle, tasks_from: recall }

    - name: Check the versions, and fetch them
      cluster_plan_upgrade:
      register: cluster_upgrade
      run_once: true

    - name: Say what will happen
      debug:
        msg: "{{ cluster_upgrade.plan }}"
      run_once: true

    - name: Start only from a healthy cluster, with a backup
      when: cluster_upgrade.starts
      block:
        - name: Check the control plane
          import_role: { name: kspray_lifecycle, tasks_from: health }
          vars: { cluster_health_timeout: 60 }

        - name: Check the nodes
          cluster_wait:
            ready: are_ready {{ cluster.nodesInRun | join(' ') }}
            timeout: 60
          run_once: true
          delegate_to: "{{ cluster.primary }}"
          when: cluster.networking.networkType != 'none' or cluster.installed.network

        - name: Look for APIs that will be gone
          import_role: { name: kspray_lifecycle, tasks_from: removed-apis }

        - name: Plan the drains
          import_role: { name: kspray_lifecycle, tasks_from: plan-upgrade-drains }

        - name: Back the cluster up
          import_role: { name: kspray_lifecycle, tasks_from: backup }
          when: cluster.etcdPeers | length > 0

- name: Prepare the hosts
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - kspray_preflight
    - kspray_pki
  tasks:
    - name: Load the new images
      cluster_images:
      when: cluster_node.controlPlane or cluster_node.worker

- name: Upgrade etcd
  hosts: etcd
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - kspray_etcd

- name: Upgrade the control plane
  hosts: kube_control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - kspray_control_plane

# Only now, since what stopped the upgrade may have been the control plane.
- name: Plan what is left of an upgrade
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    # An import would forget the first plan, since skipped tasks register too.
    - name: Plan the drains
      include_role: { name: kspray_lifecycle, tasks_from: plan-upgrade-drains }
      when: not cluster_upgrade.starts

    - name: Spare the pods a second move
      import_role: { name: kspray_lifecycle, tasks_from: steer }

- name: Upgrade the control plane's nodes
  hosts: "{{ groups.cluster_emptiest_first | default([]) + ['kube_control_plane'] }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Upgrade the node
      import_role: { name: kspray_lifecycle, tasks_from: upgrade-node }

- name: Upgrade the workers
  hosts: kube_node:!kube_control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: "{{ node_batch | default('20%') }}"
  tasks:
    - name: Upgrade the node
      import_role: { name: kspray_lifecycle, tasks_from: upgrade-node }

- name: Upgrade the add-ons
  import_playbook: cluster.yml

- name: Finish the upgrade
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Finish
      import_role: { name: kspray_lifecycle, tasks_from: finish }

    - name: Ask for the next step
      set_stats:
        data: { kspray_goes_on: "{{ cluster_upgrade.goes_on and not cluster_finish.left and not ansible_check_mode }}" }
        aggregate: false
      run_once: true
