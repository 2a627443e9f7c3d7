- name: Settle the nodes of the snapshot
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  vars:
    cluster_kubelets: "{{ cluster.nodes.values() | selectattr('name', 'in', cluster.nodesInRun) | list }}"
  block:
    - name: Delete the nodes that are not in the inventory
      cluster_ensure:
        run: >-
          kubectl get nodes --output name | sed 's|.*/||'
          | grep -vxF {% for name in cluster.nodesInRun %}-e {{ name | quote }} {% endfor %}
          | xargs -r kubectl delete node

    # Kubernetes would take a minute to do so, and replace none of them until then.
    - name: Delete the pods of those nodes
      cluster_ensure:
        run: >-
          kubectl get pods --all-namespaces --field-selector 'spec.nodeName!={% for name in cluster.nodesInRun %},spec.nodeName!={{ name }}{% endfor %}'
          --output 'jsonpath={range .items[*]}{.spec.nodeName}{"\n"}{end}' | sort -u
          | xargs -r -I NODE kubectl delete pods --all-namespaces --field-selector spec.nodeName=NODE --force --grace-period 0

    - name: Wait until each node has told its address
      cluster_wait:
        ready: |
          nodes=$(kubectl get nodes --output 'jsonpath={range .items[*]}{.metadata.name}: {.status.addresses[*].address} {"\n"}{end}')
          {% for node in cluster_kubelets %}
          echo "$nodes" | grep '^{{ node.name }}:' | grep -qF ' {{ node.address }} '
          {% endfor %}
        logs: kubectl get nodes --output wide
