- name: Find the nodes whose kubelet is outdated
  cluster_wait:
    ready: |
      nodes=$(for_each nodes '{.metadata.name} {.status.nodeInfo.kubeletVersion}')
      echo "$nodes" | awk -v own=' {{ cluster.nodesInRun | join(' ') }} ' \
        '{ sub(/[-+].*/, "", $2) } NF && index(own, " " $1 " ") && $2 != "v{{ cluster_upgrade.kubernetes }}" { print $1 }'
    timeout: 60
  register: cluster_outdated
  check_mode: false
  run_once: true
  delegate_to: "{{ cluster.primary }}"

- name: Plan their drains
  import_tasks: plan-drain.yml
  vars:
    cluster_draining: "{{ cluster_outdated.stdout_lines }}"
