- name: Wait until the host's etcd and API server are healthy
  cluster_wait:
    ready: |
      {% if cluster_node.etcd %}
      kspray-etcdctl endpoint health
      {% endif %}
      {% if cluster_node.controlPlane %}
      api_is_ready '{{ cluster_node.urlAddress }}:{{ cluster.apiPort }}'
      {% endif %}
    timeout: "{{ cluster_health_timeout | default(600) }}"
  when: cluster_node.etcd or cluster_node.controlPlane
