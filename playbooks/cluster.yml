# Builds a cluster, or brings one in line with its spec. See docs/reference/cluster.md.

- name: Prepare the hosts
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: cluster }
  any_errors_fatal: true
  roles:
    - { role: kspray_preflight, tags: [always] }
    - { role: kspray_os, tags: [os] }
    - { role: kspray_containerd, tags: [containerd], when: cluster_node.controlPlane or cluster_node.worker }
    - { role: kspray_docker, tags: [docker], when: cluster.runtime.name == 'docker' and (cluster_node.controlPlane or cluster_node.worker) }
    - { role: kspray_pki, tags: [pki] }

- name: Set up etcd
  hosts: etcd
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - { role: kspray_etcd, tags: [etcd] }

- name: Set up the control plane
  hosts: kube_control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  tags: [control_plane]
  roles:
    - kspray_balancer
    - kspray_node
    - kspray_control_plane

- name: Set up the other nodes
  hosts: kube_node:!kube_control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  tags: [nodes]
  roles:
    - kspray_balancer
    - kspray_node

- name: Connect the pods
  hosts: kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  pre_tasks:
    - name: Bring the restored nodes in line with the inventory
      include_role: { name: kspray_lifecycle, tasks_from: restored-nodes }
      when: cluster_operation | default('') == 'restore'
  roles:
    - { role: kspray_labels, tags: [labels] }
    - { role: kspray_cloud, tags: [cloud], when: cluster.platform is not none }
    - { role: kspray_pod_network, tags: [pod_network] }
    - { role: kspray_coredns, tags: [coredns] }
    - { role: kspray_manifests, tags: [manifests] }

- name: Keep the certificates fresh
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - { role: kspray_renewal, tags: [renewal] }

- name: Check the cluster
  hosts: kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - { role: kspray_health, tags: [health] }
