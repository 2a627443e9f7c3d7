- hosts: "{{ group }}"
  gather_facts: false
  vars: {group: zinc, favoured: amber, size: 41, greeting: "hello {{ inventory_hostname }}"}
  tasks:
    - copy:
        content: "{{ fitted }}, {{ metal }}, {{ size }}, {{ echo }}\n"
        dest: "out/{{ inventory_hostname }}"
