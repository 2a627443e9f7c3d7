# shellcheck shell=bash
# Checks of a cluster in a lab. The caller sets $lab (the command), $name and $kubeconfig.

patience=300

heading() { printf '\n== %s\n' "$*"; }
controller() { "${lab:?}" exec "${name:?}" -- "$@"; }
on() { "$lab" shell "$name" "$1" -- "${@:2}"; }
kubectl() { controller kubectl --kubeconfig "${kubeconfig:?}" "$@"; }

fail() {
    echo "failed: $*" >&2
    kubectl --request-timeout 30s get pods --all-namespaces --output wide >&2 || true
    exit 1
}

# expect COUNT WHAT PATTERN TEXT
expect() {
    local found
    found=$(grep -cE "$3" <<<"$4" || true)
    [ "$found" = "$1" ] || fail "expected $1 $2, found $found in:"$'\n'"$4"
}

# eventually COMMAND...: prints what the command said once it succeeds.
eventually() {
    local answer deadline=$((SECONDS + patience))
    until answer=$("$@" 2>&1); do
        [ "$SECONDS" -lt "$deadline" ] || fail "$*: $answer"
        sleep 1
    done
    echo "$answer"
}

# borrow_kubectl NODE: the controller uses the cluster's own kubectl.
borrow_kubectl() {
    # shellcheck disable=SC2016 # expanded on the node, and inside the lab
    on "$1" sh -c 'cat "$(command -v kubectl)"' |
        controller sh -c 'cat >"$LAB/bin/kubectl" && chmod +x "$LAB/bin/kubectl"'
}

# The pods that a graceful shutdown has ended stay listed.
pods_are_ready() {
    eventually kubectl wait --namespace "$1" --for condition=Ready pods --timeout 20s \
        --field-selector status.phase!=Failed,status.phase!=Succeeded >/dev/null
    kubectl get pods --namespace "$1" --output wide
}

system_pods_are_ready() {
    heading "kubectl get pods --namespace kube-system"
    pods_are_ready kube-system
}

# traffic CLIENT_NODE SERVER_NODE [NAMESPACE]
traffic() {
    heading "a pod on $1 fetches a page from a pod on $2: by its address, its Service's, and its DNS name"
    local node pod service target answer namespace=${3:-evidence}
    for node in "$1" "$2"; do
        "$lab" workload | on "$node" ctr --namespace k8s.io images import - >/dev/null
    done
    sed "s/CLIENT_NODE/$1/; s/SERVER_NODE/$2/; s/evidence/$namespace/" "$(dirname "${BASH_SOURCE[0]}")/workload.yaml" |
        kubectl apply --filename - >/dev/null
    pods_are_ready "$namespace"

    pod=$(kubectl get --namespace "$namespace" pod server --output 'jsonpath={.status.podIP}')
    service=$(kubectl get --namespace "$namespace" service web --output 'jsonpath={.spec.clusterIP}')
    for target in "$pod:8080" "$service" "web.$namespace.svc.cluster.local"; do
        # kube-proxy and CoreDNS learn of a new Service a moment after it is made.
        answer=$(eventually kubectl exec --namespace "$namespace" client -- timeout 10 wget -q -O - "http://$target/")
        echo "wget http://$target/: $answer"
        expect 1 greeting "^hello from $2\$" "$answer"
    done
}
