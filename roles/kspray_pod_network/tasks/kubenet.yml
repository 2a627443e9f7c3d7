- name: Wait until each node has a subnet, and list them
  cluster_wait:
    ready: |
      subnets=$(for_each nodes '<{.metadata.name}>{.spec.podCIDRs[*]} {.status.addresses[?(@.type=="InternalIP")].address}' 2>/dev/null)
      subnets=$(echo "$subnets" | sed '/> /d')
      for node in {{ '' if ansible_check_mode else cluster.nodesInRun | join(' ') }}; do
        case $subnets in *"<$node>"*) ;; *) echo "$node has no subnet"; exit 1 ;; esac
      done
      echo "$subnets" | cut -d '>' -f 2
    logs: show_objects nodes
  register: cluster_subnets
  check_mode: false
  run_once: true
  delegate_to: "{{ cluster.primary }}"

- name: Install the script that sets routes
  copy:
    src: kspray-routes
    dest: "{{ cluster_node.binDir }}/kspray-routes"
    mode: "0755"

- name: Configure the routes
  template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0644"
  loop:
    - /etc/kubernetes/pod-routes
    - /etc/systemd/system/kspray-routes.service

- name: Route to the other nodes' pods
  cluster_service:
    name: kspray-routes.service
    inputs: ["{{ cluster_node.binDir }}/kspray-routes", /etc/kubernetes/pod-routes]
