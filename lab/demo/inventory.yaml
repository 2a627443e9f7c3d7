# Three machines as a cloud would describe them. Only node1 has a public address.
all:
  hosts:
    node1:
      ansible_host: 10.77.0.11
      metadata:
        kubespray_groups: bastion,etcd,kube-master,kube-node
        ssh_user: ops
    node2:
      ansible_host: 10.78.0.12
      metadata:
        kubespray_groups: etcd,kube-master,kube-node
        ssh_user: ops
    node3:
      ansible_host: 10.78.0.13
      metadata:
        kubespray_groups: etcd,kube-node
        ssh_user: ops
