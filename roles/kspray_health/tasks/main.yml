# First, since it is needed most when a check fails.
- name: Write the admin kubeconfig
  cluster_kubeconfig:
  run_once: true
  register: cluster_kubeconfig

- name: Wait until the node reaches the API
  cluster_wait:
    ready: as_host https://127.0.0.1:{{ cluster.balancerPort }}/readyz
    logs: journalctl --no-pager --lines 10 --unit kspray-balancer

- name: Wait until the nodes and CoreDNS are ready
  cluster_wait:
    ready: |
      nodes=$(for_each nodes '<{.metadata.name}>{.status.conditions[?(@.type=="Ready")].status}')
      for node in {{ cluster.nodesInRun | join(' ') }}; do
        case $nodes in *"<$node>True"*) ;; *) echo "$node is not Ready"; exit 1 ;; esac
      done
      {% if health_has_dns %}
      is_rolled_out deployment/coredns
      {% endif %}
    logs: |
      show_objects nodes
      show_objects pods --namespace kube-system
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  # Neither can be ready before the user has installed a network.
  when: cluster.networking.networkType != 'none' or cluster.installed.network

- name: Check the pods' traffic
  when: not cluster.skipsTrafficCheck and not ansible_check_mode
  block:
    - name: Wait until each node runs its probe, and list the pods to try
      cluster_wait:
        ready: |
          nodes='{{ cluster.nodesInRun | join(' ') }}' dns={{ 'yes' if health_has_dns else '' }} revision=r{{ (cluster.images.sandbox | hash('sha256'))[:16] }}
          {{ lookup('file', 'list-pods.sh') }}
        logs: show_objects events --namespace kube-system --field-selector type=Warning | tail -n 10
      register: cluster_pods
      run_once: true
      delegate_to: "{{ cluster.primary }}"

    - name: Reach other nodes' pods and a Service, and resolve a name
      cluster_traffic:
        pods: "{{ cluster_pods.stdout }}"
        services: "{{ health_has_services }}"
        dns: "{{ health_has_dns }}"

- name: Unpin the images of former versions
  cluster_unpin:
  when: cluster.runtime.name == 'containerd' and not ansible_check_mode

- name: Say that NetworkPolicy has no effect
  debug:
    msg: NetworkPolicy is not enforced on {{ cluster.networking.networkType }}. Calico and Cilium enforce it.
  run_once: true
  when: cluster.networking.networkType in ['flannel', 'kubenet']

- name: Say how to use the cluster
  debug:
    msg: >-
      The cluster is up. To use it:
      {{ 'export KUBECONFIG=' ~ cluster_kubeconfig.path | quote ~ '; kubectl get nodes' if cluster_kubeconfig.path else 'kspray kubeconfig' }}
  run_once: true
  when: not ansible_check_mode
