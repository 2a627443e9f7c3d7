# shellcheck shell=bash disable=SC2034
# An install that is killed ten times, each time further on.

hosts=(a:node b:node c:node)
versions=$(cat "${here:?}/../demo/kubernetes-version")
steps=(kill converge)
# kspray is killed within a second after it begins each of these tasks.
tasks=('Install containerd' 'Load the images' 'Send the host its certificates' 'Found the etcd' 'Run etcd' 'Run the kubelet'
    'Run the API server' 'Set up what kubeadm keeps' 'Route to the other' 'Wait until the nodes')

step_kill() {
    local task
    RANDOM=7
    inventory "a b c" ""
    for task in "${tasks[@]}"; do
        : >last.log
        "${lab:?}" exec "${name:?}" -- sh -c 'echo $$ >pid; exec "$@"' - "${kspray:?}" run -i hosts.ini >last.log 2>&1 &
        until grep -q "^TASK.*$task" last.log; do
            kill -0 $! 2>/dev/null || says "^TASK.*$task"
            sleep 0.05
        done
        sleep "0.$((RANDOM % 10))"
        "$lab" exec "$name" -- sh -c "kill -KILL $(cat pid)" || true
        wait $! 2>/dev/null || true
        echo "  killed in $(grep '^TASK' last.log | tail -n 1 | tr -d '*')"
    done
}

step_converge() {
    succeeds run
    write_data
    read_data a
    eventually is_healthy
    is_settled
}
