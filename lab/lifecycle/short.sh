# shellcheck shell=bash disable=SC2034,SC2016
# What one host can show of a cluster's life.

hosts=(a:node)
versions=$(cat "${here:?}/../demo/kubernetes-version")
steps=(install status logins state diagnose backup reset restore roll_back unpinned patch encrypt)

files() { on a 'find /etc /usr/local /opt /var/lib /var/backups -xdev ! -type d ! -path "/var/lib/systemd/*" ! -path "/var/lib/sudo/*" ! -name "*-" ! -name ".pwd.lock" | sort'; }

step_install() {
    on a 'mkdir -p /opt/cni/bin; touch /opt/cni/bin/mine /usr/local/bin/mine; iptables --append INPUT --source 192.0.2.1 --jump DROP'
    files >files.before
    inventory a ""
    succeeds run
    write_data
}

step_status() {
    succeeds status
    says '^a +control-plane,etcd,worker +Ready +[0-9.]+ +ready +leader [0-9.]+ +36[45] days$'
    says 'Drift from the spec: none'
    { cat cluster.yaml && echo 'baseDomain: example.com'; } >other.yaml
    succeeds status --cluster other.yaml
    says 'Drift: domain differs'
}

step_logins() {
    succeeds kubeconfig --user ann --group dev,readers,ops --ttl 1h --output ann.conf
    on a 'cat >/root/ann.conf
        kubectl --kubeconfig /root/ann.conf auth whoami | grep dev | grep readers | grep -q ops
        kubectl --kubeconfig /root/ann.conf get secret data >/dev/null
        ! kubectl --kubeconfig /root/ann.conf get nodes 2>/dev/null' <ann.conf || fail "ann has not the rights of her groups"
}

step_state() {
    rm -rf lost
    mv .kspray lost
    succeeds run
    says 'was missing'
    cmp lost/pki.json .kspray/pki.json

    # Another operator, with a folder of their own.
    mkdir -p other && cp hosts.ini cluster.yaml other
    echo '[{hosts: all, gather_facts: false, become: true, tasks: [{shell: "echo $$ >/run/holding; exec sleep 1200"}]}]' >other/hold.yml
    "${lab:?}" exec "${name:?}" -- sh -c 'echo $$ >other/pid; exec "$@"' - "${kspray:?}" run cluster other/hold.yml -i other/hosts.ini >other/log 2>&1 &
    eventually on a test -s /run/holding
    exits 2 run
    says 'another run of kspray is changing this host'
    "$lab" exec "$name" -- sh -c "kill -KILL $(cat other/pid)"
    wait $! || true
    is_settled
    on a '! test -e /proc/$(cat /run/holding)' || fail "the dead run's command goes on"
}

step_diagnose() {
    on a 'systemd-run --quiet --wait --unit kspray-leak echo "token=hunter2 https://ann:hunter2@example.com"'
    succeeds run diagnose -e diagnose_folder=logs
    tar -xzf logs/a.tar.gz -C logs
    grep -q 'token=.hidden' logs/kspray.log || fail "the services' logs are missing"
    grep -q coredns logs/objects.txt || fail "the list of pods is missing"
    ! grep -rlE 'hunter2|PRIVATE KEY' logs || fail "a secret was gathered"
}

step_backup() {
    for _ in 1 2 3; do on a 'sleep 1; kspray-etcd keep 2'; done
    on a 'systemctl is-active --quiet kspray-snapshot.timer; test $(ls /var/backups/kspray-etcd | wc -l) = 2; systemctl start kspray-snapshot.service'
    succeeds run backup -e backup_file=backup.tar.gz
}

step_reset() {
    exits 2 run reset
    says 'answer with --yes'
    succeeds run reset --check
    succeeds run reset --yes
    files | diff files.before - || fail "the host is not as it was"
    on a 'iptables --check INPUT --source 192.0.2.1 --jump DROP; ! iptables-save | grep -q KUBE' || fail "iptables is not as it was"
    ! on a 'ps -e -o comm | grep -E "kube|etcd|containerd|httpd|coredns"' || fail "processes are left"
    succeeds run reset --yes
    unchanged
}

step_restore() {
    succeeds run restore -e backup_file=backup.tar.gz --yes
    read_data a
    is_settled
}

# The same backup again, over the running cluster.
step_roll_back() {
    local before after
    before=$(write_marker later)
    kubectl delete secret data >/dev/null
    step_restore
    [ -z "$(kubectl get configmap later --ignore-not-found)" ] || fail "what came after the backup is still there"
    after=$(write_marker latest)
    [ "$after" -gt $((before + 100000)) ] || fail "revisions went from $before to $after, so watchers may miss the restore"
    on a 'ls -d /var/backups/kspray-etcd/member-before-*/wal' >/dev/null || fail "etcd's former data is lost"
}

# The mirror's runc and CoreDNS are not upstream's, and here they take the names of the defaults.
step_unpinned() {
    local runc tag releases=${folder:?}/mirror/files/github.com/opencontainers/runc/releases/download
    local tags=$folder/mirror/registry/docker/registry/v2/repositories/coredns/coredns/_manifests/tags
    runc=$(sed -n 's/^ *"runc": \[.*"\([0-9.]*\)"\].*/\1/p' "$here/../../crates/cluster/src/parts.json")
    tag=$(sed -n 's/^ *"coreDNS": \[.*:\(v[0-9.]*\)"\].*/\1/p' "$here/../../crates/cluster/src/parts.json")
    cp -r "$releases"/v* "$releases/v$runc"
    cp -r "$tags"/v* "$tags/$tag"
    sed -i '/^  runc:/d; /^  coreDNS:/,+1d' cluster.yaml
    is_settled

    exits 2 run upgrade
    says 'runc.amd64 does not match its published checksum'
    says 'trustMirrors'
    echo 'trustMirrors: true' >>cluster.yaml
    succeeds run upgrade
    says "runc: [0-9.]+ -> $runc"
    on a "grep -qF /v$runc/ /var/lib/kspray/releases/runc" || fail "runc has not moved"
    kubectl get deployment coredns --namespace kube-system --output wide | grep -F ":$tag" >/dev/null || fail "CoreDNS has not moved"
    [ "$(on a 'ctr --namespace k8s.io images list | grep pinned | grep -o "coredns:v[0-9.]*"')" = "coredns:$tag" ] ||
        fail "the former CoreDNS is still pinned"
    succeeds run upgrade
    unchanged
}

step_patch() {
    on a 'sh -e' <"$here/offer-update" >/dev/null
    reboots a -e reboot_patch=true
    on a dpkg-query --show outdated | grep '2$' >/dev/null || fail "a was not patched"
    read_data a
}

step_encrypt() {
    echo word >password
    succeeds run --encrypt --vault-password-file password
    ! grep -rlE 'PRIVATE KEY|client-key-data' .kspray || fail "the state has a key in the clear"
    exits 1 run
    says 'password'
    succeeds run --vault-password-file password
    unchanged
    succeeds status --vault-password-file password
}
