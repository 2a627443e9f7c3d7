- name: Install kspray-etcd
  copy:
    src: kspray-etcd
    dest: "{{ cluster_node.binDir }}/kspray-etcd"
    mode: "0755"

- name: List the members
  copy:
    content: "{{ cluster.etcdPeers | sort | join('\n') }}\n"
    dest: /etc/kubernetes/etcd-members
    mode: "0644"

- name: Put the snapshot in place of etcd's data
  cluster_send_snapshot:
    run: kspray-etcd restore {{ etcd_member_name }} {{ etcd_member_data }} "$token" "$revision"
  when: etcd_member_operation == 'restore'

# Every first member is marked before any starts, so a later run can tell them from those that must join.
- name: Found the etcd cluster
  cluster_ensure:
    run: kspray-etcd found
  when: not cluster.live

- name: Join etcd, one member at a time
  cluster_service:
    name: etcd.service
    inputs: "{{ etcd_member_inputs }}"
    prepare: kspray-etcd join {{ etcd_member_name }} {{ etcd_member_data }}
    ready: kspray-etcd settle {{ etcd_member_name }}
    rolling: true
    rolling_start: true
  when: etcd_member_joins

- name: Run etcd
  cluster_service:
    name: etcd.service
    inputs: "{{ etcd_member_inputs }}"
    prepare: kspray-etcd may-stop {{ etcd_member_name }}
    ready: kspray-etcd settle {{ etcd_member_name }}
    rolling: true
    after_renewal: true
  when: not (cluster_servers_reload | default(false) or cluster_restarts_wait | default(false))
