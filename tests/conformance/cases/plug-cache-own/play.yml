- hosts: all
  gather_facts: false
  tasks:
    - {name: Learn, set_fact: {stock: {tea: 3}, cacheable: true}, tags: learn}
    - name: Recall
      copy: {dest: "{{ out }}/{{ inventory_hostname }}-{{ name }}.txt", content: "tea: {{ stock.tea | default('nothing') }}\n"}
      tags: recall
