- name: Read the host's boot id
  command: cat /proc/sys/kernel/random/boot_id
  register: cluster_boot
  changed_when: false
  check_mode: false

- name: Wait until the node is ready
  cluster_wait:
    ready: |
      said=$(node_field {{ cluster_node.name | quote }} \
        '{.status.conditions[?(@.type=="Ready")].status} {.status.nodeInfo.bootID} {.status.nodeInfo.kubeletVersion}')
      echo "$said"
      case $said in "True "{{ cluster_boot.stdout | quote }}" v{{ cluster.versions.kubernetes }}"*) ;; *) exit 1 ;; esac
    logs: show_objects nodes
  delegate_to: "{{ cluster.primary }}"

- name: Uncordon the node, if kspray cordoned it
  cluster_ensure:
    done: |
      mark=$(node_field {{ cluster_node.name | quote }} '{.metadata.annotations.kspray/cordoned}')
      test -z "$mark"
    run: >-
      patch_node {{ cluster_node.name | quote }}
      '{"metadata": {"annotations": {"kspray/cordoned": null}}, "spec": {"unschedulable": null}}'
  delegate_to: "{{ cluster.primary }}"
