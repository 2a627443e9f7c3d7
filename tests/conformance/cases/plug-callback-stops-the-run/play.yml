- hosts: all
  gather_facts: false
  tasks:
    - {name: Allowed, copy: {dest: "{{ out }}/allowed-{{ inventory_hostname }}", content: ""}}
    - {name: Forbidden, copy: {dest: "{{ out }}/forbidden", content: ""}}
