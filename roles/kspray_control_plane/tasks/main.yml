- name: Install kubeadm and kubectl
  cluster_programs:
    names: [kubeadm, kubectl]

- name: Make the control plane's folders
  file:
    path: "{{ item }}"
    state: directory
    mode: "0700"
  loop: [/etc/kubernetes/audit, /etc/kubernetes/addons, /var/log/kubernetes/audit]

- name: Configure the control plane
  cluster_files:
    files:
      - { path: /etc/kubernetes/kubeadm.yaml }
      - { path: /etc/kubernetes/audit/policy.yaml }
      - { path: /etc/kubernetes/patches/kube-apiserver.yaml, template: image.yaml.j2, item: { name: kube-apiserver, part: apiServer } }
      - { path: /etc/kubernetes/patches/kube-controller-manager.yaml, template: image.yaml.j2, item: { name: kube-controller-manager, part: controllerManager } }
      - { path: /etc/kubernetes/patches/kube-scheduler.yaml, template: image.yaml.j2, item: { name: kube-scheduler, part: scheduler } }
      - { path: /etc/kubernetes/pki/admission.yaml }
      - { path: /etc/kubernetes/pki/authentication.yaml }
      - { path: /etc/kubernetes/pki/oidc-ca.crt, template: pem.j2, item: "{{ cluster.apiServer.oidcCA }}" }
      - { path: /etc/kubernetes/pki/external-etcd-ca.crt, template: pem.j2, item: "{{ cluster.etcd.external.ca | default('') }}" }
      - { path: /etc/kubernetes/pki/external-etcd-client.crt, template: pem.j2, item: "{{ cluster.etcd.external.cert | default('') }}" }
      - { path: /etc/kubernetes/pki/external-etcd-client.key, template: pem.j2, item: "{{ cluster.externalEtcdKey }}", private: true }

- name: Run the API server, the controller manager and the scheduler
  cluster_step:
    name: control-plane
    restarts: the API server, controller manager and scheduler, each if its files change
    inputs:
      - /etc/kubernetes/kubeadm.yaml
      - /etc/kubernetes/audit/policy.yaml
      - /etc/kubernetes/patches/kube-apiserver.yaml
      - /etc/kubernetes/patches/kube-controller-manager.yaml
      - /etc/kubernetes/patches/kube-scheduler.yaml
      - /etc/kubernetes/pki/oidc-ca.crt
      - /etc/kubernetes/pki/external-etcd-ca.crt
      - /etc/kubernetes/pki/external-etcd-client.crt
      - /etc/kubernetes/controller-manager.conf
      - /etc/kubernetes/scheduler.conf
      - /etc/kubernetes/pki/ca.crt
      - /etc/kubernetes/pki/apiserver.crt
      - /etc/kubernetes/pki/apiserver-etcd-client.crt
      - /etc/kubernetes/pki/apiserver-kubelet-client.crt
      - /etc/kubernetes/pki/front-proxy-client.crt
      - /etc/kubernetes/pki/encryption.yaml
      - /etc/kubernetes/pki/admission.yaml
      - /etc/kubernetes/pki/authentication.yaml
      - /etc/kubernetes/pki/sa.pub
    check: cd /etc/kubernetes/manifests; ls kube-apiserver.yaml kube-controller-manager.yaml kube-scheduler.yaml
    run: |
      api_reloads={{ 'yes' if cluster_servers_reload | default(false) else '' }}
      {{ lookup('file', 'write-static-pods.sh') }}
    ready: |
      node={{ cluster_node.name | quote }} api='{{ cluster_node.urlAddress }}:{{ cluster.apiPort }}'
      {{ lookup('file', 'check-static-pods.sh') }}
    logs: |
      tail -n 15 /var/log/pods/kube-system_kube-*/kube-apiserver/*.log || true
      journalctl --no-pager --lines 10 --unit kubelet
    rolling: true
    after_renewal: true
  when: not cluster_restarts_wait | default(false)

# Fewer than three have no quorum without the silent one.
- name: Have the API server leave a dead member of etcd quickly
  import_tasks: etcd-watch.yml
  when: cluster.etcdPeers | length >= 3

- name: Set up what kubeadm keeps in the cluster
  cluster_step:
    name: kubeadm
    inputs: [/etc/kubernetes/kubeadm.yaml, /var/lib/kubelet/config.yaml, /etc/kubernetes/pki/ca.crt]
    check: list_objects --namespace kube-system configmap/kubeadm-config
    run: |
      api='{{ cluster_node.urlAddress }}:{{ cluster.apiPort }}'
      {{ lookup('file', 'bind-admins.sh') }}
      config=/var/lib/kspray/kubeadm.yaml
      { cat /etc/kubernetes/kubeadm.yaml; echo ---; cat /var/lib/kubelet/config.yaml; } >$config
      kubeadm init phase upload-config all --config $config
      kubeadm init phase bootstrap-token --config $config --skip-token-print
  run_once: true

# kubeadm leaves one, and nothing can revoke it.
- name: Remove the login that is above all rules
  file:
    path: /etc/kubernetes/super-admin.conf
    state: absent
