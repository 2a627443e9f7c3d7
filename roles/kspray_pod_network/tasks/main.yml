- name: Apply the network's add-ons
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  block:
    - name: Apply the network plugin
      cluster_addon:
        name: "{{ cluster.networking.networkType }}"
      when: cluster.networking.networkType in ['flannel', 'calico', 'cilium']

    - name: Apply kube-proxy
      cluster_addon:
        name: kube-proxy
        enabled: "{{ cluster.networking.kubeProxy.enabled }}"

- name: Set up kubenet
  import_tasks: kubenet.yml
  when:
    - cluster.networking.networkType == 'kubenet'
    - cluster.live or not ansible_check_mode

# A pod that starts sooner backs off for a long time: CoreDNS without the API, and any without flannel's subnet.
- name: Wait until the node is fit for pods
  cluster_wait:
    ready: |
      {% if cluster.networking.networkType == 'flannel' %}
      cat /run/flannel/subnet.env
      {% endif %}
      {% if cluster.networking.kubeProxy.enabled %}
      as_host --connect-timeout "$patience" --interface {{ cluster_node.address }} \
        https://{{ ('[%s]' if cluster.families[0] == 'IPv6' else '%s') | format(cluster.networking.apiAddresses[0]) }}/readyz
      {% endif %}
    logs: |
      tail -n 15 /var/log/pods/kube-system_kube-proxy-*/kube-proxy/*.log /var/log/pods/kube-system_flannel-*/flannel/*.log || true
      journalctl --no-pager --lines 10 --unit kubelet

- name: Apply the probe pods
  cluster_addon:
    name: probe
    enabled: "{{ not cluster.skipsTrafficCheck }}"
  run_once: true
  delegate_to: "{{ cluster.primary }}"
