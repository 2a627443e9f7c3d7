- name: Work out what leaves
  cluster_plan_removal:
  register: cluster_leaving

- name: Check that etcd keeps its quorum
  cluster_ensure:
    done: kspray-etcd may-leave {{ cluster_leaving.members | map('quote') | join(' ') }}
    run: kspray-etcd may-leave {{ cluster_leaving.members | map('quote') | join(' ') }}
  delegate_to: "{{ groups.etcd | select('in', groups.cluster_members) | first }}"
  check_mode: false
  changed_when: false
  when: cluster_leaving.members | length > 0

- name: Plan the drains
  import_tasks: plan-drain.yml
  vars: { cluster_draining: "{{ cluster_leaving.nodes }}" }

- name: Ask first
  import_tasks: confirm.yml
  vars:
    cluster_plan: "This takes {{ cluster_leaving.hosts | join(', ') }} out of the cluster, and removes all that kspray installed there."

- name: Drain the nodes
  cluster_ensure:
    done: |
      found=$(find_nodes {{ item | quote }})
      test -z "$found"
    run: |
      leaving=yes
      {{ lookup('template', 'drain.sh.j2', template_vars={'node': item}) }}
  loop: "{{ cluster_leaving.nodes }}"
  delegate_to: "{{ cluster.primary }}"

- name: Take the members out of etcd
  cluster_ensure:
    done: for name in {{ cluster_leaving.members | map('quote') | join(' ') }}; do kspray-etcd lacks "$name"; done
    run: kspray-etcd remove {{ cluster_leaving.members | map('quote') | join(' ') }}
  delegate_to: "{{ groups.etcd | select('in', groups.cluster_members) | first }}"
  when: cluster_leaving.members | length > 0

- name: Clean the hosts that answer
  cluster_reset:
    script: "{{ lookup('file', 'reset.sh') }}"
  loop: "{{ cluster_leaving.hosts | select('in', groups.all) | list }}"
  delegate_to: "{{ item }}"
  ignore_unreachable: true
  register: cluster_cleaned

- name: Wait until the API answers without them
  cluster_wait:
    ready: api_is_ready
  delegate_to: "{{ cluster.primary }}"

- name: Delete the nodes
  cluster_ensure:
    done: |
      found=$(find_nodes {{ item | quote }})
      test -z "$found"
    run: delete_objects node {{ item | quote }}
  loop: "{{ cluster_leaving.nodes }}"
  delegate_to: "{{ cluster.primary }}"

- name: Forget the hosts
  cluster_forget:
