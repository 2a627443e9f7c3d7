# Evicted pods should land on nodes that are upgraded, and so move only once. Sets the group `cluster_emptiest_first`.

- name: Steer the pods
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  block:
    - name: Have pods avoid the outdated nodes
      cluster_ensure:
        run: mark_objects taint nodes {{ cluster_outdated.stdout_lines | map('quote') | join(' ') }} kspray/outdated:PreferNoSchedule
      when: cluster_outdated.stdout_lines | length > 1

    - name: Count the pods that the control plane's nodes would lose
      cluster_wait:
        ready: |
          {% for host in ansible_play_hosts if host in groups.kube_control_plane %}
          owners=$(for_each pods '{.metadata.ownerReferences[0].kind}' --all-namespaces --field-selector spec.nodeName={{ cluster.nodes[host].name | quote }})
          echo "$owners" | grep -cvxE 'DaemonSet|Node' || true
          {% endfor %}
          true
        timeout: 60
      register: cluster_counts
      check_mode: false

- name: Put the emptiest first
  add_host:
    name: "{{ item[0] }}"
    groups: cluster_emptiest_first
  loop: >-
    {{ ansible_play_hosts | select('in', groups.kube_control_plane)
       | zip(cluster_counts.stdout_lines | map('int')) | sort(attribute='1') | list }}
  changed_when: false
