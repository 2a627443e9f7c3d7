- {name: Nobody, hosts: nowhere}
- name: Open up
  hosts: all
  gather_facts: false
  roles: [till]
  tasks:
    - {name: Count, debug: {msg: "{{ item }}"}, loop: [1, 2, 3], when: item != 2, failed_when: item == 3, ignore_errors: true, tags: sums}
    - {name: Write, copy: {dest: "{{ out }}/note", content: "note\n"}, notify: Ring}
    - {name: Insist, command: "true", register: tried, until: tried.attempts == 2, retries: 3, delay: 0}
    - {name: Next door, command: "true", delegate_to: west}
    - {name: More, include_tasks: more.yml}
    - block: [{name: Trip, fail: {msg: tripped}}]
      rescue: [{name: Get up, set_stats: {data: {falls: 1}}}]
  handlers:
    - {name: Ring, debug: {msg: ding}}
