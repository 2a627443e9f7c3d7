# shellcheck shell=sh disable=SC2154
# Makes this host a kubeadm node, without kspray. adopt.sh sets the versions and both addresses.

get() { curl -fsS "http://10.77.0.1/$1"; }
mkdir -p /opt/cni/bin /opt/etcd /etc/cni/net.d /etc/containerd/certs.d/_default /usr/lib/systemd/system/kubelet.service.d /root/patches
get "github.com/containerd/containerd/releases/download/v$containerd/containerd-$containerd-linux-amd64.tar.gz" | tar -xzm --no-overwrite-dir -C /usr
get "github.com/containernetworking/plugins/releases/download/v$cniPlugins/cni-plugins-linux-amd64-v$cniPlugins.tgz" | tar -xz -C /opt/cni/bin
get "github.com/opencontainers/runc/releases/download/v$runc/runc.amd64" | install /dev/stdin /usr/bin/runc
for program in kubeadm kubelet kubectl; do
    get "dl.k8s.io/release/v$kubernetes/bin/linux/amd64/$program" | install /dev/stdin /usr/bin/$program
done

cat >/etc/containerd/config.toml <<'END'
version = 3
[plugins."io.containerd.cri.v1.images".registry]
config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.cri.v1.runtime"]
disable_apparmor = true
restrict_oom_score_adj = true
[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true, NoNewKeyring = true }
END
echo '[host."http://10.77.0.1:5000"]' >/etc/containerd/certs.d/_default/hosts.toml
printf '[Service]\nType=notify\nExecStart=/usr/bin/containerd\nKillMode=process\nDelegate=yes\n' >/usr/lib/systemd/system/containerd.service
printf '[Service]\nExecStart=/usr/bin/kubelet\nRestart=always\nRestartSec=3\n[Install]\nWantedBy=multi-user.target\n' >/usr/lib/systemd/system/kubelet.service
cat >/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=
ExecStart=/usr/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
END
systemctl daemon-reload
systemctl enable kubelet
systemctl start containerd
sysctl net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
ctr --namespace k8s.io images pull --local --hosts-dir /etc/containerd/certs.d docker.io/library/busybox:latest

# pod_network OWN OTHER OTHERS_ADDRESS: the third numbers of the two subnets.
pod_network() {
    echo '{"cniVersion": "1.0.0", "name": "own", "plugins": [{"type": "bridge", "isDefaultGateway": true, "hairpinMode": true,
        "ipam": {"type": "host-local", "subnet": "10.200.'"$1"'.0/24"}}]}' >/etc/cni/net.d/10-own.conflist
    ip route replace "10.200.$2.0/24" via "$3"
}

token=abcdef.0123456789abcdef
if ! ip address | grep -qF " $first/"; then
    pod_network 1 0 "$first"
    exec kubeadm join "$first:6443" --token $token --discovery-token-unsafe-skip-ca-verification --ignore-preflight-errors all
fi
pod_network 0 1 "$second"

# The mirror has no image of etcd, so busybox's gets the program from the host.
get "github.com/etcd-io/etcd/releases/download/v$etcd/etcd-v$etcd-linux-amd64.tar.gz" | tar -xz --strip-components 1 -C /opt/etcd
ctr --namespace k8s.io images tag --force docker.io/library/busybox:latest registry.k8s.io/etcd:lab
cat >/root/patches/etcd.yaml <<'END'
spec:
  containers: [{name: etcd, volumeMounts: [{name: program, mountPath: /usr/local/bin}]}]
  volumes: [{name: program, hostPath: {path: /opt/etcd}}]
END
cat >/root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: $token}]
nodeRegistration: {taints: []}
patches: {directory: /root/patches}
timeouts: {controlPlaneComponentHealthCheck: 10m, kubernetesAPICall: 5m}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v$kubernetes
networking: {podSubnet: 10.200.0.0/16, serviceSubnet: 10.100.0.0/20}
apiServer: {extraArgs: [{name: event-ttl, value: 2h}]}
etcd: {local: {imageTag: lab}}
dns: {imageTag: v1.8.4}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
featureGates: {KubeletInUserNamespace: true}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
END
kubeadm init --config /root/kubeadm.yaml --ignore-preflight-errors all
