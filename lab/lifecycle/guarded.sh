# shellcheck shell=bash disable=SC2034,SC2016
# Hosts with ufw and without tar, and an API server that takes no anonymous request. x joins later.

hosts=("a:node,packages=ufw" "w:node,packages=ufw" "x:node,packages=ufw")
versions=1.33.4,1.34.3
steps=(install arguments firewall grow drain upgrade)

step_install() {
    local host
    for host in a w x; do
        on $host 'rm /usr/bin/tar; ufw logging off; ufw allow 22/tcp; ufw --force enable' >/dev/null
    done
    # As cluster state 1 may have left it.
    on w 'mkdir /etc/kspray; printf "set -e\nufw allow %s comment kspray\n" 10250/tcp 30000:32767/tcp >/etc/kspray/firewall.sh; sh /etc/kspray/firewall.sh' >/dev/null
    inventory a w
    echo 'apiServer: {extraArgs: {anonymous-auth: false, enable-admission-plugins: AlwaysPullImages}}' >>cluster.yaml
    succeeds run
    is_settled
    sed -i 's/AlwaysPullImages/NamespaceExists/' cluster.yaml
    succeeds run
    write_data
}

step_arguments() {
    [ "$(on w curl --silent --insecure --output /dev/null --write-out '%{http_code}' https://127.0.0.1:7445/readyz)" = 401 ] || fail "the API answers a stranger"
    on a 'kubectl --kubeconfig /etc/kubernetes/kubelet.conf label node a node-restriction.kubernetes.io/x=yes 2>&1 | grep -q "not allowed to modify"' || fail "NodeRestriction is off"
    succeeds status
    succeeds run diagnose -e diagnose_folder=logs
    tar -tzf logs/a.tar.gz | grep -x objects.txt >/dev/null || fail "the logs are missing"
}

# The controller is no host of the cluster.
answers_a_stranger() { "${lab:?}" exec "${name:?}" -- timeout 3 bash -c "exec 3<>/dev/tcp/$(address "$1")/$2"; }

step_firewall() {
    local port
    answers_a_stranger a 6443 || fail "the API is closed"
    for port in a:2379 a:2380 a:10250 w:10250; do
        ! answers_a_stranger "${port%:*}" "${port#*:}" || fail "$port is open to all"
    done
    on w 'ufw status | grep -q "^30000:32767/tcp .*Anywhere"' || fail "the node ports are closed"
}

step_grow() {
    inventory a "w x"
    # kubenet's routes reach only the hosts of a run.
    grep -q kubenet cluster.yaml || succeeds run --limit x
    succeeds run
    on w "ufw status | grep -q '^10250/tcp .*$(address x)'" || fail "w does not admit x"
    is_settled
}

step_drain() {
    kubectl run bare --image busybox --image-pull-policy Never --overrides \
        '{"spec": {"nodeName": "x", "terminationGracePeriodSeconds": 1, "volumes": [{"name": "scratch", "emptyDir": {}}]}}' -- sleep 1d >/dev/null
    succeeds run remove-node -e node=x --check
    says 'Pod default/bare on x has no controller'
    says 'Pod default/bare on x loses its emptyDir data: scratch'
    exits 2 run remove-node -e node=x --yes
    says 'node_drain_force=true'
    exits 2 run reboot --limit x --yes
    says 'default/bare'
    [ -z "$(kubectl get node x --output 'jsonpath={.spec.unschedulable}')" ] || fail "x is cordoned"
    kubectl get pod bare >/dev/null

    succeeds run remove-node -e node=x --yes -e node_drain_force=true
    ! on w "ufw status | grep -F $(address x)" || fail "w still admits x"
    ! on x 'ufw status | grep kspray' || fail "x keeps the cluster's rules"
}

# What the operator agrees to at the terminal holds until the drain.
step_upgrade() {
    inventory a w
    kubectl run agreed --image busybox --image-pull-policy Never --overrides '{"spec": {"nodeName": "w", "terminationGracePeriodSeconds": 1}}' -- sleep 1d >/dev/null
    want_version kubernetes 1.34.3
    : >last.log
    # shellcheck disable=SC2094 # the answer waits for the question
    { eventually grep -qE 'Type yes|PLAY RECAP' last.log && echo yes; } |
        "${lab:?}" exec "${name:?}" -- script --quiet --return --command "'${kspray:?}' run upgrade -i hosts.ini" /dev/null >last.log 2>&1 ||
        fail "the upgrade stopped: $(tail -n 30 last.log)"
    says 'Pod default/agreed on w has no controller'
    ! kubectl get pod agreed 2>/dev/null || fail "the pod was not evicted"
}
