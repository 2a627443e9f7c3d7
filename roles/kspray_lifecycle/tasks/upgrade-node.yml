- name: See whether the kubelet is outdated
  cluster_programs:
    names: [kubelet]
  check_mode: true
  register: cluster_kubelet

- name: Drain an outdated node
  import_tasks: drain.yml
  when: cluster_kubelet is changed

- name: Upgrade the runtime
  import_role:
    name: kspray_containerd

- name: Upgrade Docker
  import_role:
    name: kspray_docker
  when: cluster.runtime.name == 'docker'

- name: Upgrade the kubelet
  import_role:
    name: kspray_node

- name: Check the control plane
  import_tasks: health.yml

- name: Put the node back to work
  import_tasks: uncordon.yml

- name: Let evicted pods prefer it
  cluster_ensure:
    done: |
      taint=$(node_field {{ cluster_node.name | quote }} '{.spec.taints[?(@.key=="kspray/outdated")].key}')
      test -z "$taint"
    run: mark_objects taint nodes {{ cluster_node.name | quote }} kspray/outdated-
  delegate_to: "{{ cluster.primary }}"
