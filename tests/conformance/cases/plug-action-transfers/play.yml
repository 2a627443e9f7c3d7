- hosts: all
  gather_facts: false
  vars:
    greeting: "hello {{ inventory_hostname }}"
    neighbour: "{{ hostvars[groups.shops | difference([inventory_hostname]) | first].inventory_hostname }}"
  roles: [signs]
