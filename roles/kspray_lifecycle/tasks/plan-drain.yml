# Before the nodes `cluster_draining` are drained. Sets `cluster_losses`, which drain.sh holds them to.

- name: Plan the drains
  run_once: true
  when: cluster_draining | length > 0
  block:
    - name: See what the drains would destroy
      cluster_wait:
        ready: |
          {{ lookup('file', 'losses.sh') }}
          # A lone node is not drained.
          nodes=$(find_nodes)
          [ "$(echo "$nodes" | wc -l)" = 1 ] || losses {{ cluster_draining | map('quote') | join(' ') }}
        timeout: 60
      register: cluster_losses
      check_mode: false
      delegate_to: "{{ cluster.primary }}"

    - name: Say what the drains will destroy
      debug:
        msg: "{{ cluster_losses.stdout_lines }}"
      when: cluster_losses.stdout | length > 0

    - name: Ask before destroying pods that have no controller
      cluster_confirm:
        own_answer: -e node_drain_force=true
        refusal: >-
          a drain would destroy pods that have no controller:
          {{ cluster_losses.stdout | regex_findall('Pod (\S+) on \S+ has no controller') | join(', ') }}
      when: "'has no controller' in cluster_losses.stdout and not node_drain_force | bool"
