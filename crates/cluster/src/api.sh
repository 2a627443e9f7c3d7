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

# system_object KIND/NAME JSONPATH ARGUMENT...: of kube-system. It prints nothing if there is none.
system_object() (
    object=$1 path=$2
    shift 2
    kubectl get --namespace kube-system "$object" --ignore-not-found --output "jsonpath=$path" "$@"
)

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

# Prints the holder of the controller managers' lease, if that is this host's.
own_lease() {
    login=/etc/kubernetes/pki/apiserver-kubelet-client
    curl -fs --max-time 5 --insecure --cert $login.crt --key $login.key https://127.0.0.1:10257/metrics |
        grep -q '^leader_election_master_status{name="kube-controller-manager"} 1' &&
        system_object lease/kube-controller-manager '{.spec.holderIdentity}' --request-timeout 5s | grep "^$(uname -n)_"
}

# release_lease HOLDER: unless another has it by now.
release_lease() {
    kubectl patch lease kube-controller-manager --namespace kube-system --request-timeout 5s --type json --patch \
        "[{\"op\": \"test\", \"path\": \"/spec/holderIdentity\", \"value\": \"$1\"}, {\"op\": \"remove\", \"path\": \"/spec/holderIdentity\"}]"
}

# are_ready NODE...
are_ready() { kubectl wait --timeout 10s --for condition=Ready nodes "$@"; }

# is_rolled_out KIND/NAME: of kube-system.
is_rolled_out() { kubectl rollout status --timeout 20s --namespace kube-system "$1"; }

# await_rollout KIND/NAME ARGUMENT...
await_rollout() { kubectl rollout status "$@"; }

# await_condition CONDITION KIND/NAME ARGUMENT...
await_condition() { condition=$1 && shift && kubectl wait --for "condition=$condition" "$@"; }

# object_field KIND NAME NAMESPACE JSONPATH: prints nothing if there is none.
object_field() { kubectl get "$1" "$2" --namespace "$3" --ignore-not-found --output "jsonpath=$4"; }

identify_objects() {
    kubectl get --no-headers "$@" \
        --output custom-columns=:.metadata.uid,:.kind,:.apiVersion,:.metadata.namespace,:.metadata.name,:.metadata.creationTimestamp
}

# Each Secret is written anew, and so under the present key.
rewrite_secrets() { all=$(kubectl get secrets --all-namespaces --output json) && case $all in *'"Secret"'*) printf %s "$all" | kubectl replace --filename - >/dev/null ;; esac; }

# The served versions of Kubernetes's own groups that may yet be removed, and the resources of one.
early_versions() { kubectl api-versions | grep -E '^[a-z.]*(k8s\.io|apps|batch|autoscaling|policy)/v[0-9]+(alpha|beta)' || true; }
resources_of() { kubectl get --raw "/apis/$1" | grep -oE '"name":"[a-z]+","singularName' | cut -d '"' -f 4; }

# These take a release as NAMESPACE/NAME/DIGEST. Its description holds the digest.
helm_on() (
    verb=$1 namespace=${2%%/*} name=${2#*/}
    shift 2
    helm "$verb" "${name%/*}" --namespace "$namespace" "$@"
)
has_helm_release() {
    state=$(helm_on status "$1" --output json 2>/dev/null) || return
    case $state in *"\"description\":\"kspray ${1##*/}\",\"status\":\"deployed\""*) ;; *) return 1 ;; esac
}
install_helm_release() { helm_on upgrade "$@" --install --create-namespace --wait --description "kspray ${1##*/}"; }

# remove_helm_release NAMESPACE NAME ARGUMENT...
remove_helm_release() { helm uninstall --ignore-not-found --wait --namespace "$@"; }

# bind_admins LOGIN-ARGUMENT...
bind_admins() {
    kubectl --kubeconfig /dev/null "$@" create clusterrolebinding kubeadm:cluster-admins --clusterrole cluster-admin --group kubeadm:cluster-admins
}
