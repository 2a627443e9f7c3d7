# Replaces the keys that encrypt Secrets and sign service accounts' tokens. See docs/reference/operations.md.

- name: Replace the keys
  hosts: kube_control_plane
  become: true
  gather_facts: false
  vars: { kspray_playbook: rotate-keys }
  any_errors_fatal: true
  tasks:
    - name: Recall the cluster
      import_role: { name: kspray_lifecycle, tasks_from: recall }

    - name: Refuse to leave out any task
      fail:
        msg: a stage that missed an API server would make Secrets unreadable there, so rotate-keys takes no --skip-tags
      run_once: true
      when: ansible_skip_tags | length > 0

    - name: Ask first
      import_role: { name: kspray_lifecycle, tasks_from: confirm }
      vars:
        cluster_plan:
          - This replaces both keys, restarts each API server twice, and writes every Secret anew.
          - Tokens from before the last such rotation stop working.

    - name: Accept the new keys too
      import_role: { name: kspray_lifecycle, tasks_from: key-stage }
      vars: { cluster_key_stage: 1 }

    - name: Use the new keys
      import_role: { name: kspray_lifecycle, tasks_from: key-stage }
      vars: { cluster_key_stage: 2 }

    # It is tried again if a Secret changes meanwhile.
    - name: Write every Secret anew
      cluster_wait:
        ready: rewrite_secrets
      run_once: true

    - name: End the rotation
      import_role: { name: kspray_lifecycle, tasks_from: key-stage }
      vars: { cluster_key_stage: 3 }
