- name: Install etcd
  cluster_programs:
    names: [etcd]

- name: Make etcd's data folder
  file:
    path: "{{ cluster.etcd.dataDir }}"
    state: directory
    owner: etcd
    group: etcd
    mode: "0700"
  when: cluster_survey.member or not ansible_check_mode

- name: Configure etcd
  template:
    src: etcd.service.j2
    dest: /etc/systemd/system/etcd.service
    mode: "0600"

- name: Install kspray-etcdctl
  copy:
    src: kspray-etcdctl
    dest: "{{ cluster_node.binDir }}/kspray-etcdctl"
    mode: "0755"

- name: Run this host's member
  import_tasks: member.yml

- name: Keep recent snapshots
  import_tasks: snapshots.yml
