- name: Drain the node
  cluster_ensure:
    # A lone node's pods have nowhere to go.
    done: test "$(find_nodes | wc -l)" = 1
    run: "{{ lookup('template', 'drain.sh.j2', template_vars={'node': cluster_node.name}) }}"
  delegate_to: "{{ cluster.primary }}"
