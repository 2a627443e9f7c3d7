- name: Hang a sign
  sign: {src: sign.j2, dest: "{{ out }}/{{ inventory_hostname }}.txt"}
  register: first
  notify: Ring
- name: Hang it again
  sign: {src: sign.j2, dest: "{{ out }}/{{ inventory_hostname }}.txt"}
  register: second
- name: Hang one that is missing
  sign: {src: absent.j2, dest: "{{ out }}/absent"}
  register: missing
  ignore_errors: true
- name: Give no destination
  sign: {src: sign.j2}
  register: refused
  ignore_errors: true
- name: A host's braces stay text
  command: printf '%s' '{% raw %}{{ 1 + 1 }}{% endraw %}'
  register: braces
- name: Repeat them
  sign: {src: quote.j2, dest: "{{ out }}/{{ inventory_hostname }}-quote.txt"}
- name: Keep the results
  copy:
    dest: "{{ out }}/{{ inventory_hostname }}.json"
    content: "{{ {'changed': [first.changed, second.changed], 'echo': first.echo, 'shouted': first.shouted, 'missing': missing.failed, 'refused': refused.msg is search('dest is needed')} | to_json }}"
