- name: Install the kubelet
  cluster_programs:
    names: [kubelet]

- name: Make the kubelet's folders
  file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/var/lib/kubelet, /etc/kubernetes/manifests, /etc/kubernetes/kubelet.conf.d]

- name: Configure the kubelet
  template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0600"
  loop:
    - /var/lib/kubelet/config.yaml
    - /etc/kubernetes/kubelet.conf.d/10-node.conf
    - /etc/systemd/system/kubelet.service

- name: Write the resolvers' and the registries' settings
  cluster_files:
    files:
      - { path: /etc/kubernetes/resolv.conf }
      - { path: /etc/systemd/resolved.conf.d/kspray.conf, template: resolved.conf.j2 }
      - { path: /var/lib/kubelet/config.json, private: true }

- name: Have systemd-resolved ask the cluster's DNS
  cluster_step:
    name: resolved
    restarts: systemd-resolved.service
    inputs: [/etc/systemd/resolved.conf.d/kspray.conf]
    check: test -f /etc/systemd/resolved.conf.d/kspray.conf || ! resolvectl dns | grep -qwF {{ cluster.networking.dnsAddresses[0] }}
    run: |
      {% if not cluster.networking.hostResolver.enabled %}
      resolvectl dns | grep -qwF {{ cluster.networking.dnsAddresses[0] }} || exit 0
      {% endif %}
      systemctl restart systemd-resolved
  when: cluster_node.systemdResolved

- name: Have the host's resolver ask the cluster's DNS
  blockinfile:
    path: /etc/resolv.conf
    marker: "# {mark} kspray's cluster DNS"
    block: |
      nameserver {{ cluster.networking.dnsAddresses[0] }}
      options timeout:2
    insertbefore: BOF
    state: "{{ 'present' if cluster.networking.hostResolver.enabled else 'absent' }}"
  when: not cluster_node.systemdResolved

- name: Run the kubelet
  cluster_service:
    name: kubelet.service
    inputs:
      - "{{ cluster_node.binDir }}/kubelet"
      - /var/lib/kubelet/config.yaml
      - /etc/kubernetes/kubelet.conf.d/10-node.conf
      - /etc/kubernetes/kubelet.conf
      - /var/lib/kubelet/config.json
      - /etc/kubernetes/pki/kubelet-server.crt
    prepare: "{{ lookup('file', 'seed-login.sh') }}"
    ready: curl -fsS --max-time $((5 * patience)) http://127.0.0.1:10248/healthz
    rolling: true
    after_renewal: true
