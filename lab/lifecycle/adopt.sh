# shellcheck shell=bash disable=SC2034,SC2016
# A cluster that plain kubeadm built, laid out as the usual packages do it.

hosts=(a:node w:node)
versions=$(cat "${here:?}/../demo/kubernetes-version")
steps=(kubeadm adopt)

step_kubeadm() {
    local host settings
    inventory a w
    settings=$(sed -En 's/^  (kubernetes|containerd|etcd|runc|cniPlugins): /\1=/p' cluster.yaml)
    for host in a w; do
        { echo "$settings" && echo "first=$(address a) second=$(address w)" && cat "$here/kubeadm-host.sh"; } | on $host 'cat >/root/kubeadm-host.sh'
        on $host 'sh -e /root/kubeadm-host.sh >/root/kubeadm.log 2>&1 || { tail -n 40 /root/kubeadm.log; exit 1; }'
    done
    write_data
}

step_adopt() {
    local pods
    pods=$(kubectl get pods --output jsonpath='{..containerID}')
    on a 'cp -n /etc/kubernetes/admin.conf /root/kubeadm.conf'
    exits 2 run
    says 'kspray run adopt'
    exits 2 run adopt --yes
    says 'networking.networkType'
    sed -i '/networkType/d' cluster.yaml
    succeeds run adopt --check
    says 'of apiServer: --event-ttl'
    [ ! -e .kspray ] || fail "--check wrote the state"

    succeeds run adopt --yes
    on a 'systemctl is-active --quiet etcd; test ! -e /etc/kubernetes/manifests/etcd.yaml; readlink /proc/$(pidof kubelet)/exe | grep -q /usr/local/bin'
    on a 'kubectl --kubeconfig /root/kubeadm.conf get nodes >/dev/null' || fail "kubeadm's kubeconfig no longer works"
    [ "$(kubectl get pods --output jsonpath='{..containerID}')" = "$pods" ] || fail "pods restarted"
    read_data w
    eventually kubectl rollout status --timeout 20s --namespace kube-system deployment/coredns
    is_settled
}
