# shellcheck shell=bash
# What the scenarios share. Their working folder is the project's.

fail() { echo "FAILED: $*" >&2 && exit 1; }
on() { "${lab:?}" shell "${name:?}" "$1" -- sh -ec "${*:2}"; }

# eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + 600)) said
    until said=$("$@" 2>&1); do
        [ $SECONDS -lt $deadline ] || fail "$*: $said"
        sleep 2
    done
}

# kubectl ARGUMENT...: on the first control-plane host.
kubectl() {
    local host
    host=$(sed -n '/^\[kube_control_plane\]/{n;s/ .*//p}' hosts.ini)
    "$lab" shell "$name" "$host" -- kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 60s "$@"
}

# inventory CONTROL_PLANE WORKERS: the first are etcd members too, and all take pods.
inventory() {
    local group host
    for group in "etcd $1" "kube_control_plane $1" "kube_node $1 $2"; do
        echo "[${group%% *}]"
        for host in ${group#* }; do
            echo "$host ansible_user=ops ansible_host=$(address "$host")"
        done
    done >hosts.ini
}

address() { grep -o "\"$1\": *\"[^\"]*" "${folder:?}/addresses.json" | sed 's/.*"//'; }
# want_version COMPONENT VERSION
want_version() { sed -i "s/^  $1: .*/  $1: $2/" cluster.yaml; }

# exits CODE ARGUMENT...: runs kspray, with its output in last.log.
exits() {
    local code=0
    "$lab" exec "$name" -- "${kspray:?}" "${@:2}" -i hosts.ini </dev/null >last.log 2>&1 || code=$?
    cat last.log >>all.log
    [ "$code" = "$1" ] || fail "kspray ${*:2} ended with $code, not $1:"$'\n'"$(tail -n 50 last.log)"
}

succeeds() { exits 0 "$@"; }
says() { grep -qE -- "$1" last.log || fail "kspray did not say \"$1\":"$'\n'"$(tail -n 50 last.log)"; }
unchanged() { ! grep -qE 'changed=[1-9]' last.log || fail "kspray changed something:"$'\n'"$(grep -B 4 '^changed' last.log | grep -E '^(TASK|changed)')"; }
is_settled() { succeeds run && unchanged; }
is_healthy() { "$lab" exec "$name" -- "$kspray" status -i hosts.ini; }

# started HOST UNIT...: differs after a restart of any.
started() { on "$1" systemctl show --property InvocationID "${@:2}"; }

# served HOST PORT: prints the certificate.
served() { "${lab:?}" exec "${name:?}" -- openssl s_client -connect "$(address "$1"):$2" </dev/null 2>/dev/null | sed -n '/BEGIN CERT/,/END CERT/p' || true; }

# reboots HOST ARGUMENT...: runs the reboot playbook, which must restart HOST.
reboots() {
    local before
    before=$(on "$1" cat /proc/sys/kernel/random/boot_id)
    succeeds run reboot --yes "${@:2}"
    [ "$(on "$1" cat /proc/sys/kernel/random/boot_id)" != "$before" ] || fail "$1 did not reboot"
}

# write_marker NAME: makes a ConfigMap, and prints etcd's revision of it.
write_marker() { kubectl create configmap "$1" --output 'jsonpath={.metadata.resourceVersion}'; }

write_data() {
    eventually kubectl get serviceaccount default
    kubectl apply --filename - <"${here:?}/workload.yaml" >/dev/null
    eventually kubectl rollout status --timeout 20s deployment/web
}

read_data() {
    [ "$(kubectl get secret data --output 'jsonpath={.data.word}' | base64 -d)" = kept ] || fail "the Secret is lost"
    eventually on "$1" curl -fsS --max-time 5 "http://$(kubectl get service web --output 'jsonpath={.spec.clusterIP}')"
}

# polled HOST COMMAND...: meanwhile, a client on HOST asks the API and the Service up to ten times a second. None may fail.
polled() {
    local host=$1 service began
    service=$(kubectl get service web --output 'jsonpath={.spec.clusterIP}')
    echo "Authorization: Bearer $(kubectl create token poller --duration 3h)" | on "$host" 'cat >/root/login'
    on "$host" 'cat >/root/poll; rm -f /root/polls; systemctl stop poll 2>/dev/null || true' <"$here/poll"
    on "$host" systemd-run --quiet --collect --unit poll sh /root/poll "$service"
    began=$SECONDS
    "${@:2}"
    echo "  ${*:2}: $((SECONDS - began)) s"
    on "$host" 'systemctl stop poll; cat /root/polls' | tee -a polls.log |
        awk '{ all[$2]++; if ($3 != 200) bad[$2]++ } END { for (it in all) printf "  %s: %d of %d requests failed\n", it, bad[it], all[it] }'
    ! grep -v ' 200 0$' polls.log || fail "requests have failed"
    echo "  so far: $(wc -l <polls.log) requests"
}
