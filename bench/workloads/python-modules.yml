# Four tasks for each of `size` rounds, of modules that kspray does not have built in.
- hosts: all
  become: true
  gather_facts: false
  tasks:
    - file: {path: /srv/bench, state: directory, mode: "0755"}
    - copy: {content: "name,port\napi,80\n", dest: /srv/bench/ports.csv, mode: "0644"}
    - copy: {content: "iface eth0 inet dhcp\n", dest: /srv/bench/interfaces, mode: "0644"}
    - include_tasks: python_round.yml
      loop: "{{ range(size | int) | list }}"
