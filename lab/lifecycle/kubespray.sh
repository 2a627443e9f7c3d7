# shellcheck shell=bash disable=SC2034,SC2016
# A cluster that your own copy of Kubespray built under Ansible, adopted and then upgraded.

server=node,packages=python3-apt+python3-debian+acl+locales
hosts=("node1:$server" "node2:$server")
versions=1.33.4,1.34.3
steps=(kubespray adopt upgrade)
recipe=${here:?}/../kubespray
# bench/setup installs it.
ansible=$here/../../target/peers/2.18/bin
theirs=${KSPRAY_BENCH_PROJECTS:?must name a folder with kubespray}/kubespray
crictl=${KSPRAY_LAB_PROGRAMS:?must name a folder with crictl}/crictl

step_kubespray() {
    local host packages
    inventory node1 node2
    mapfile -t packages <"$recipe/packages"
    ln -sfn "$("${lab:?}" archive "host:$server" "${packages[@]}")" "${folder:?}/mirror/files/debian"
    for host in node1 node2; do
        on $host 'echo "deb [trusted=yes] http://10.77.0.1/debian ./" >/etc/apt/sources.list; apt-get update >/dev/null; sh' <"$recipe/node.sh"
    done
    on node1 ip route add 10.233.65.0/24 via "$(address node2)"
    on node2 ip route add 10.233.64.0/24 via "$(address node1)"
    "$recipe/downloads" "$folder" "$crictl" >downloads.yml
    "$lab" exec "${name:?}" -- env PATH="$ansible:$PATH" LC_ALL=C.UTF-8 ANSIBLE_CONFIG="$theirs/ansible.cfg" \
        ANSIBLE_CACHE_PLUGIN_CONNECTION="$folder/kubespray/facts" ansible-playbook "$theirs/cluster.yml" -i hosts.ini --become \
        -e "@$recipe/variables.yml" -e @downloads.yml </dev/null >last.log 2>&1 || fail "Kubespray has failed: $(tail -n 50 last.log)"
    for host in node1 node2; do
        on $host 'crictl pull registry.k8s.io/library/busybox >/dev/null
            ctr --namespace k8s.io images tag registry.k8s.io/library/busybox:latest docker.io/library/busybox:latest >/dev/null'
    done
    write_data
}

step_adopt() {
    local pods
    pods=$(kubectl get pods --output jsonpath='{..containerID}')
    on node1 'cp -n /etc/kubernetes/admin.conf /root/kubespray.conf'
    sed -i '/networkType/d' cluster.yaml
    succeeds run adopt --yes
    on node1 'kubectl --kubeconfig /root/kubespray.conf get nodes >/dev/null' || fail "Kubespray's kubeconfig no longer works"
    [ "$(kubectl get pods --output jsonpath='{..containerID}')" = "$pods" ] || fail "pods restarted"
    read_data node2
    eventually is_healthy
    is_settled
}

step_upgrade() {
    want_version kubernetes 1.34.3
    succeeds run upgrade
    [ "$(kubectl get nodes --no-headers | grep -c ' Ready .* v1.34.3')" = 2 ] || fail "not every node is ready on 1.34.3"
    read_data node2
    eventually kubectl exec deployment/web -- nslookup kubernetes.default.svc.cluster.local
    eventually is_healthy
    is_settled
}
