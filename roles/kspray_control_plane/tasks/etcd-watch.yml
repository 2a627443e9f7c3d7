- name: Install the watch on etcd's members
  copy:
    src: kspray-etcd-watch
    dest: "{{ cluster_node.binDir }}/kspray-etcd-watch"
    mode: "0755"

- name: Configure it
  cluster_files:
    files: [{ path: /etc/systemd/system/kspray-etcd-watch.service }]

- name: Run it
  cluster_service:
    name: kspray-etcd-watch.service
    inputs: ["{{ cluster_node.binDir }}/kspray-etcd-watch"]
