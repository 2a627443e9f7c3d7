- hosts: all
  tasks:
    - assert: {that: ansible_facts.default_ipv4.address == ansible_host, quiet: true}
