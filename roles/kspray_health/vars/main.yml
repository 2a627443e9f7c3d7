health_has_services: "{{ cluster.networking.kubeProxy.enabled or cluster.networking.networkType == 'cilium' }}"
health_has_dns: "{{ cluster.networking.coreDNS.enabled and health_has_services and cluster_credentials.expected is not defined }}"
