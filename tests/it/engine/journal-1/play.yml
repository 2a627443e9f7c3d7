- hosts: b
  gather_facts: false
  tasks:
    - {command: printenv WORD, register: word, failed_when: false, no_log: true}
    - command: test -e open
    - shell: echo {{ word.stdout }} > b
