# The inventory of `kspray init`, with two hosts and its bastion.
all:
  vars:
    ansible_user: ops
    # An emulated machine has about a tenth of the speed.
    kspray_patience: 10
  hosts:
    node1:
      ansible_host: 10.78.0.12
    node2:
      ansible_host: 10.78.0.13
      ansible_port: 2222
  children:
    etcd:
      hosts: { node1: null }
    kube_control_plane:
      hosts: { node1: null }
    kube_node:
      hosts: { node1: null, node2: null }
    bastion:
      hosts: { gate: { ansible_host: 10.77.0.11 } }
