# Takes the hosts named by -e node=A,B out of the cluster. No play of this run includes them, so
# they may be dead. See docs/reference/operations.md.

- name: Remove hosts
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  vars: { kspray_playbook: remove-node }
  any_errors_fatal: true
  tasks:
    - name: Recall the cluster
      import_role: { name: kspray_lifecycle, tasks_from: recall }

    - name: Remove them
      import_role: { name: kspray_lifecycle, tasks_from: remove }
      run_once: true

- name: Tell the other hosts
  import_playbook: cluster.yml
  # What is unfinished must be finished by its own playbook, which tells them too.
  when: cluster_recall.unfinished is none

- name: Finish the removal
  hosts: etcd:kube_control_plane:kube_node
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Say what is left to do
      debug:
        msg: >-
          Take {{ cluster_leaving.hosts | select('in', groups.all) | join(', ') }} out of the inventory, or the next run adds them again.
          {% for result in cluster_cleaned.results if result.unreachable | default(false) %}
          {{ result.item }} did not answer and still has the cluster's keys: do not start it as it is.
          {% endfor %}
      run_once: true
      when: cluster_leaving.hosts | select('in', groups.all) | list | length > 0
