- name: Wait until the node reaches the API
  cluster_wait:
    ready: curl -fsS --max-time 5 --cacert /etc/kubernetes/pki/ca.crt https://127.0.0.1:{{ cluster.balancerPort }}/readyz
    logs: journalctl --no-pager --lines 10 --unit kspray-balancer

- name: Wait until the nodes and CoreDNS are ready
  cluster_wait:
    ready: |
      nodes=$(kubectl get nodes --output 'jsonpath={range .items[*]}<{.metadata.name}>{.status.conditions[?(@.type=="Ready")].status}{end}')
      for node in {{ cluster.nodesInRun | join(' ') }}; do
        case $nodes in *"<$node>True"*) ;; *) echo "$node is not Ready"; exit 1 ;; esac
      done
      {% if cluster.networking.coreDNS.enabled and has_services and cluster_credentials.expected is not defined %}
      kubectl rollout status --timeout 20s --namespace kube-system deployment/coredns
      {% endif %}
    logs: |
      kubectl get nodes
      kubectl get pods --namespace kube-system --output wide
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  vars:
    has_services: "{{ cluster.networking.kubeProxy.enabled or cluster.networking.networkType == 'cilium' }}"
  # Neither can be ready before the user has installed a network.
  when: cluster.networking.networkType != 'none'

- name: Write the admin kubeconfig
  cluster_kubeconfig:
  run_once: true
  register: cluster_kubeconfig

- name: Say how to use the cluster
  debug:
    msg: >-
      The cluster is up. To use it:
      {{ 'export KUBECONFIG=' ~ cluster_kubeconfig.path | quote ~ '; kubectl get nodes' if cluster_kubeconfig.path else 'kspray kubeconfig' }}
  run_once: true
  when: not ansible_check_mode
