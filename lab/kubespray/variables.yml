# What Kubespray must be told on lab nodes: the mirror, a user namespace, and no images but the mirror's.
github_url: http://10.77.0.1/github.com
dl_k8s_io_url: http://10.77.0.1/dl.k8s.io
crictl_download_url: http://10.77.0.1/crictl.tar.gz
nerdctl_download_url: http://10.77.0.1/nerdctl.tar.gz
image_command_tool: crictl
containerd_registries_mirrors:
  - prefix: registry.k8s.io
    mirrors: [{host: "http://10.77.0.1:5000", capabilities: [pull, resolve]}]

containerd_disable_apparmor: true
containerd_extra_runtime_args: {restrict_oom_score_adj: true}
containerd_default_base_runtime_spec_patch: {process: {rlimits: []}}
kubelet_feature_gates: [KubeletInUserNamespace=true]
kubelet_protect_kernel_defaults: false
kubelet_fail_swap_on: false
kubelet_swap_behavior: NoSwap
eviction_hard: &evicts {nodefs.available: 100Mi, imagefs.available: 100Mi}
eviction_hard_control_plane: *evicts
sysctl_minimum_values: {}
kube_proxy_mode: iptables
kube_proxy_conntrack_max_per_core: 0
kube_proxy_conntrack_tcp_close_wait_timeout: 0s
kube_proxy_conntrack_tcp_established_timeout: 0s
kubeadm_ignore_preflight_errors: [all]
kubeadm_init_timeout: 90s

kube_network_plugin: cni
coredns_version: 1.8.4
enable_nodelocaldns: false
enable_dns_autoscaler: false
loadbalancer_apiserver_localhost: false
resolvconf_mode: none
