# shellcheck shell=sh
# All that the kit asks of the Kubernetes API. Further ARGUMENTs are kubectl's.

export KUBECONFIG=/etc/kubernetes/admin.conf KUBECACHEDIR=/var/lib/kspray/kubectl

# Straight to the server that the balancer has chosen, since its proxy holds small packets back for 40 ms.
kubectl() {
    chosen=
    [ ! -s /run/kspray-balancer/server ] || read -r chosen </run/kspray-balancer/server
    GOGC=400 command kubectl ${chosen:+"--server=https://$chosen"} "$@"
}

# as_host CURL-ARGUMENT...: asks with the login that every host has, since the API may take none without.
as_host() {
    curl -fsS --max-time $((5 * ${patience:?})) --cacert /etc/kubernetes/pki/ca.crt \
        --cert /etc/kubernetes/pki/host-client.crt --key /etc/kubernetes/pki/host-client.key "$@"
}

# api_is_ready [HOST:PORT]
api_is_ready() { kubectl ${1:+"--server=https://$1"} --request-timeout 10s get --raw /readyz; }

# For people to read.
show_objects() { kubectl get --output wide "$@"; }
describe_nodes() { kubectl describe nodes --request-timeout 20s; }

# Fails if one that is named is missing.
list_objects() { kubectl get --output name "$@"; }

# system_object KIND/NAME JSONPATH: of kube-system. It prints nothing if there is none.
system_object() { kubectl get --namespace kube-system "$1" --ignore-not-found --output "jsonpath=$2"; }

# for_each KIND JSONPATH ARGUMENT...: prints a line for each object.
for_each() (
    kind=$1 line=$2
    shift 2
    kubectl get "$kind" --output "jsonpath={range .items[*]}$line{\"\\n\"}{end}" "$@"
)

# find_nodes [NAME...]: prints those that exist, or all.
find_nodes() { kubectl get nodes --ignore-not-found --no-headers --output custom-columns=:.metadata.name "$@"; }

# node_field NAME JSONPATH
node_field() { kubectl get node "$1" --output "jsonpath=$2"; }

# patch_node NAME JSON
patch_node() { kubectl patch node "$1" --patch "$2"; }

# mark_objects label|annotate|taint ARGUMENT...
mark_objects() { kubectl "$@" --overwrite; }

# evict_from NODE ARGUMENT...
evict_from() { kubectl drain --ignore-daemonsets --delete-emptydir-data "$@"; }

# apply_file FILE ARGUMENT...
apply_file() { kubectl apply --server-side --force-conflicts --filename "$@"; }

delete_objects() { kubectl delete "$@"; }

# are_ready NODE...
are_ready() { kubectl wait --timeout 10s --for condition=Ready nodes "$@"; }

# is_rolled_out KIND/NAME: of kube-system.
is_rolled_out() { kubectl rollout status --timeout 20s --namespace kube-system "$1"; }
