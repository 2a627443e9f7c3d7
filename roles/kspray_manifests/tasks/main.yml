- name: Install Helm
  cluster_programs:
    names: [helm]
  when: cluster.installed.charts and cluster_node.controlPlane

- name: Install the add-ons, charts and extra manifests
  cluster_manifests:
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  when: cluster.installed.anything
