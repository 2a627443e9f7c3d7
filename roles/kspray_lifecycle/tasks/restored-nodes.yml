- name: Settle the nodes of the snapshot
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  vars:
    cluster_kubelets: "{{ cluster.nodes.values() | selectattr('name', 'in', cluster.nodesInRun) | list }}"
  block:
    - name: Delete the nodes that are not in the inventory
      cluster_ensure:
        run: |
          nodes=$(find_nodes)
          for node in $nodes; do
            case ' {{ cluster.nodesInRun | join(' ') }} ' in *" $node "*) ;; *) delete_objects node "$node" ;; esac
          done

    # Kubernetes would take a minute to do so, and replace none of them until then.
    - name: Delete the pods of those nodes
      cluster_ensure:
        run: |
          nodes=$(for_each pods '{.spec.nodeName}' --all-namespaces)
          for node in $(echo "$nodes" | sort -u); do
            case ' {{ cluster.nodesInRun | join(' ') }} ' in *" $node "*) continue ;; esac
            delete_objects pods --all-namespaces --field-selector "spec.nodeName=$node" --force --grace-period 0
          done

    - name: Wait until each node has told its address
      cluster_wait:
        ready: |
          nodes=$(for_each nodes '{.metadata.name}: {.status.addresses[*].address} ')
          {% for node in cluster_kubelets %}
          echo "$nodes" | grep '^{{ node.name }}:' | grep -qF ' {{ node.address }} '
          {% endfor %}
        logs: show_objects nodes
