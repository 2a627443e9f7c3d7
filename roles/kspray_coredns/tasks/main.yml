- name: Apply CoreDNS
  cluster_addon:
    name: coredns
    enabled: "{{ cluster.networking.coreDNS.enabled }}"
  run_once: true
  delegate_to: "{{ cluster.primary }}"
