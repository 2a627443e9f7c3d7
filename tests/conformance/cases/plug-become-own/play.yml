- hosts: all
  gather_facts: false
  become: true
  become_method: costume
  become_user: baker
  tasks:
    - name: Ask who is there
      shell: echo "$COSTUME"
      register: who
      vars: {costume_hat: "{{ inventory_hostname }}ern hat"}
    - name: Write it down
      copy: {dest: "{{ out }}/{{ inventory_hostname }}.txt", content: "{{ who.stdout }}\n", mode: "0640"}
      become: false
    - name: One that does not exist
      command: "true"
      become_method: nowhere
      ignore_errors: true
