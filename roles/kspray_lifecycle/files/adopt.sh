# shellcheck shell=sh
# Hands over what this host knows of a cluster by kubeadm or Kubespray. It changes nothing.
set -e
found=$(mktemp -d)
trap 'rm -rf "$found"' EXIT
cd "$found"
mkdir etcd

# take NAME PLACE...: the first that exists.
take() {
    name=$1
    shift
    for place; do
        [ ! -f "$place" ] || { ln -s "$place" "$name" && return; }
    done
}

for name in ca.crt ca.key front-proxy-ca.crt front-proxy-ca.key sa.key apiserver.crt; do
    take $name /etc/kubernetes/pki/$name /etc/kubernetes/ssl/$name
done
take etcd/ca.crt /etc/kubernetes/pki/etcd/ca.crt /etc/kubernetes/ssl/etcd/ca.crt /etc/ssl/etcd/ssl/ca.pem
take etcd/ca.key /etc/kubernetes/pki/etcd/ca.key /etc/kubernetes/ssl/etcd/ca.key /etc/ssl/etcd/ssl/ca-key.pem
take kubelet.yaml /var/lib/kubelet/config.yaml /etc/kubernetes/kubelet-config.yaml

manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
if [ -f $manifest ]; then
    take encryption.yaml "$(sed -n 's/.*--encryption-provider-config=//p' $manifest)"
    sed -n 's/.*--secure-port=//p' $manifest >port
    system_object configmap/kubeadm-config '{.data.ClusterConfiguration}' >kubeadm.yaml
    # shellcheck disable=SC2094 # the first `nodes` is no file
    for_each nodes '{.metadata.name} {.status.nodeInfo.containerRuntimeVersion} {.status.addresses[?(@.type=="InternalIP")].address}' >nodes
fi

# etcd takes each setting from a flag or from its environment.
grep -lx etcd /proc/[0-9]*/comm 2>/dev/null | cut -d / -f 3 | while read -r process; do
    settings=$(cat "/proc/$process/cmdline" "/proc/$process/environ" | tr '\0' '\n' |
        sed -En 's/^(--data-dir|ETCD_DATA_DIR)=/data=/p; s/^(--initial-advertise-peer-urls|ETCD_INITIAL_ADVERTISE_PEER_URLS)=/peer=/p')
    # A workload may run an etcd of its own, on the pod network.
    [ "$(readlink "/proc/$process/ns/net")" = "$(readlink /proc/self/ns/net)" ] || continue
    { echo "$settings" && "/proc/$process/exe" --version | sed -n 's/^etcd Version: /version=/p'; } >member
done
hand_over
