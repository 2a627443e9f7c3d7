# shellcheck shell=sh
# Hands over this host's logs and health. No key, kubeconfig or Secret is read, nor any
# workload's log, and what looks like a password or token in the rest is blanked.
gathered=$(mktemp -d) || exit
trap 'rm -rf "$gathered"' EXIT
cd "$gathered" || exit

# note FILE COMMAND...
note() {
    file=$1
    shift
    timeout 60 "$@" 2>&1 | hide >"$file"
}

hide() {
    sed -E '
        /-----BEGIN [A-Z ]*PRIVATE KEY/ { :key
            /-----END [A-Z ]*PRIVATE KEY/! { N; b key
            }
            s/-----BEGIN .*PRIVATE KEY-----/[hidden]/
        }
        s#(://)[^/@ ]*:[^/@ ]*@#\1[hidden]@#g
        s/(Bearer|Basic) +[A-Za-z0-9._~+/=-]{8,}/\1 [hidden]/g
        s/eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9._-]{8,}/[hidden]/g
        s/((password|passwd|secret|token|access[-_]?key)\\?"?[=:] ?\\?"?)[^ "\\]+/\1[hidden]/Ig
    '
}

note system.txt sh -c 'uname -a; cat /etc/os-release; date -u; uptime; free -m; df -h; systemctl --failed --no-pager'
note network.txt sh -c 'ip address; ip route; ip -6 route; ss -ltn; cat /etc/resolv.conf'
note iptables.txt iptables-save
note kernel.log journalctl --no-pager --lines 2000 --dmesg
for unit in containerd kubelet etcd 'kspray-*'; do
    note "${unit%-*}.log" journalctl --no-pager --lines 5000 --unit "$unit"
done
for log in /var/log/pods/kube-*/*/*.log; do
    [ -f "$log" ] || continue
    name=${log#/var/log/pods/}
    mkdir -p "pods/${name%/*}"
    note "pods/$name" tail -n 5000 "$log"
done
if [ -x /usr/local/bin/kspray-etcdctl ]; then
    note etcd.txt sh -c 'kspray-etcdctl member list; kspray-etcdctl endpoint status --cluster; kspray-etcdctl alarm list'
fi
if [ -f "${KUBECONFIG:?}" ]; then
    show_objects nodes,pods,events --all-namespaces --request-timeout 20s 2>&1 | hide >objects.txt
    describe_nodes 2>&1 | hide >nodes.txt
fi
hand_over
