# shellcheck shell=bash disable=SC2034
# One cluster's life. a, b, c and d are control-plane hosts in turn, and w is a worker.

hosts=(a:node b:node c:node d:node w:node)
versions=1.32.3,1.33.4,1.34.3
steps=(install grow upgrade_33 upgrade_34 rotate_certs rotate_ca replace reboot backup reset restore)

# The mirror's two, the older first.
etcd_versions() { find "${folder:?}/mirror/files" -path '*/etcd/releases/download/v*' -prune -printf '%f\n' | cut -c 2- | sort -V; }

step_install() {
    want_version etcd "$(etcd_versions | head -n 1)"
    inventory a w
    succeeds run
    write_data
}

step_grow() {
    local before
    before=$(started a etcd kubelet containerd && started w kubelet containerd)
    inventory "a b c" w
    succeeds run
    [ "$(started a etcd kubelet containerd && started w kubelet containerd)" = "$before" ] || fail "a running service restarted"
    [ "$(on a kspray-etcdctl member list | grep -c 'started.*, false$')" = 3 ] || fail "etcd has not three voters"
}

runs_version() {
    [ "$(kubectl get nodes --no-headers | grep -c " Ready .* v$1")" = 4 ] || fail "not every node is ready on $1"
    kubectl get --raw /version | grep "\"v$1" >/dev/null || fail "the API server is not $1"
}

step_upgrade_33() {
    local etcd
    etcd=$(etcd_versions | tail -n 1)
    want_version kubernetes 1.34.3
    succeeds run upgrade --check
    says 'Then: kubernetes: 1.33.* -> 1.34.3'
    want_version kubernetes 1.33.4
    want_version etcd "$etcd"
    exits 2 run
    says 'kspray run upgrade'
    succeeds run upgrade --check
    says 'kubernetes: 1.32.3 -> 1.33.4'
    says "etcd: .* -> $etcd"
    runs_version 1.32.3
    polled w succeeds run upgrade
    runs_version 1.33.4
    [ "$(on a kspray-etcdctl endpoint status --cluster | grep -cF ", $etcd,")" = 3 ] || fail "not every member runs etcd $etcd"
}

# A budget that allows no eviction stops the upgrade, which then goes on from there.
upgrade_in_two_runs() {
    kubectl patch pdb web --patch '{"spec": {"minAvailable": 2}}' >/dev/null
    # Long enough for CoreDNS, which serves for five more seconds, to leave an earlier node.
    exits 2 run upgrade -e node_drain_timeout=20
    says 'disruption budget'
    says 'kspray run upgrade. again'
    exits 2 run
    says 'upgrade. is not finished'
    kubectl patch pdb web --patch '{"spec": {"minAvailable": 1}}' >/dev/null
    succeeds run upgrade
}

step_upgrade_34() {
    want_version kubernetes 1.34.3
    polled w upgrade_in_two_runs
    runs_version 1.34.3
    [ -z "$(kubectl get nodes --output 'jsonpath={..taints}')" ] || fail "a node is still tainted"
    succeeds run upgrade
    unchanged
}

step_rotate_certs() {
    local port before=()
    for port in 2379 6443 10250; do before[port]=$(served b $port); done
    polled w succeeds run rotate-certs
    for port in 2379 6443 10250; do
        [ "$(served b $port)" != "${before[port]}" ] || fail "port $port serves its old certificate"
    done
}

step_rotate_ca() {
    on a 'cp /etc/kubernetes/admin.conf /etc/kubernetes/pki/ca.crt /root'
    polled w succeeds run rotate-ca --yes
    on a 'kubectl --kubeconfig /root/admin.conf get nodes 2>&1 | grep -qE "logged in|provide credentials"' || fail "the old authority is still trusted"
    # As a pod does that started before the rotation.
    on a curl -fsS --output /dev/null --cacert /root/ca.crt https://127.0.0.1:6443/readyz
    read_data w
}

is_down() { ! on "$1" true; }

step_replace() {
    on a systemctl poweroff --force || true
    eventually is_down a
    exits 2 status
    says '^a .*unreachable'
    exits 2 run remove-node -e node=b --yes --limit '!a'
    says 'no quorum without b'
    succeeds run remove-node -e node=a --yes
    says 'a did not answer'
    inventory "b c d" w
    succeeds run
    eventually is_healthy
    ! kubectl get node a 2>/dev/null || fail "the node a is still there"
    read_data w
}

step_reboot() {
    reboots w --limit b,w
    runs_version 1.34.3
}

step_backup() {
    echo word >password
    succeeds run backup -e backup_file=backup.tar.gz --encrypt --vault-password-file password
    ! zgrep -q 'PRIVATE KEY' backup.tar.gz || fail "the backup is not encrypted"
}

step_reset() {
    succeeds run reset --yes
}

# The former worker becomes the control plane, and only the backup knows the cluster.
step_restore() {
    rm -rf .kspray cluster.yaml
    inventory w c
    succeeds run restore -e backup_file=backup.tar.gz --vault-password-file password --yes
    read_data c
    [ "$(kubectl get nodes --output name | xargs)" = "node/c node/w" ] || fail "former nodes are still there"
    is_settled
}
