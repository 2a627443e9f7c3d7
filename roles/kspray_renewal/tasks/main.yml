- name: Prepare the control plane
  run_once: true
  delegate_to: "{{ cluster.primary }}"
  block:
    - name: Make a place for renewed certificates
      cluster_addon:
        name: renewal

    - name: List the certificates to renew
      cluster_renewal_list:
        host: "{{ cluster.primary }}"
      when: cluster.primary not in ansible_play_hosts

- name: Install kspray-renew
  cluster_renewer:
    script: "{{ lookup('file', 'renew.sh') }}"

- name: Configure the renewal timer
  cluster_files:
    files:
      - { path: /etc/systemd/system/kspray-renew.service }
      - { path: /etc/systemd/system/kspray-renew.timer }

- name: Run the renewal timer
  cluster_service:
    name: kspray-renew.timer
    inputs: [/etc/systemd/system/kspray-renew.service]
