- name: Open the cluster's ports
  cluster_firewall:
    host: "{{ inventory_hostname }}"
    script: "{{ lookup('file', 'firewall.sh') }}"
  when: cluster_node.firewall is not none

- name: Admit the new hosts to those that the run leaves out
  cluster_firewall:
    host: "{{ item }}"
    script: "{{ lookup('file', 'firewall.sh') }}"
  loop: "{{ cluster.firewallsLeftOut }}"
  delegate_to: "{{ item }}"
  run_once: true
  ignore_unreachable: true
  when: not ansible_play_hosts | map('extract', hostvars, ['cluster_survey', 'member']) | min

- name: Check that a new host passes the others' firewalls
  cluster_reach:
    through_firewalls: true
  when: not cluster_survey.member and not ansible_check_mode
