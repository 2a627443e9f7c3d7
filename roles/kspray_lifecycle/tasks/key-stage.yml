- name: Begin the stage
  cluster_rotate_keys: { stage: "{{ cluster_key_stage }}" }
  run_once: true

- name: Store the state
  cluster_resolve:
  run_once: true

- name: Send the keys
  cluster_certificates:

- name: Bring them into use
  import_role: { name: kspray_control_plane }
