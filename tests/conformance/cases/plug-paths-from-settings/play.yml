- hosts: all
  gather_facts: false
  tasks:
    - {name: An action, greet: , register: greeted}
    - {name: A module with its library, weigh: , register: weighed}
    - {name: A become plugin, shell: echo "$APRON", become: true, become_method: apron, register: dressed}
    - {name: A connection plugin, command: echo carried, connection: cart, vars: {ansible_connection: cart}, register: carried}
    - name: Write it down
      copy:
        dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}.txt"
        mode: "0644"
        content: |
          {{ greeted.word }} {{ weighed.grams }} {{ dressed.stdout }} {{ carried.stdout }}
          {{ 'pear' | twice }} {{ 'pear' is ripe }} {{ lookup('price', 'pear') }} {{ sky }}
