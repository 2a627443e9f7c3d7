# shellcheck shell=sh
# Has kubeadm write the static pods, and gives each a revision: a digest of its manifest and of the
# files that it reads only at its start. So the kubelet restarts just those whose inputs changed.
# With $api_reloads, the API server stays: it takes up its own certificates while it runs.

cd /etc/kubernetes || exit
drafts=$(mktemp -d /etc/kubernetes/drafts.XXXXXX)
trap 'rm -rf "$drafts"' EXIT
KUBEADM_INIT_DRYRUN_DIR=$drafts kubeadm init phase control-plane all --config kubeadm.yaml --dry-run >/dev/null

# place COMPONENT FILE...
place() {
    draft=$drafts/$1.yaml manifest=manifests/$1.yaml
    shift
    revision=r$(cat "$draft" "$@" | sha256sum | cut -c 1-31)
    mark_objects annotate --local --filename "$draft" --output yaml "kspray/revision=$revision" >"$draft.marked"
    # Each version of the kubelet would make up another id, and so restart the pod in an upgrade.
    sed "/^metadata:/a\\  uid: $revision # Delete this line when you edit the file, or the kubelet keeps the running pod." \
        "$draft.marked" >"$drafts/new"
    chmod 600 "$drafts/new"
    cmp -s "$drafts/new" "$manifest" || mv "$drafts/new" "$manifest"
}

[ "${api_reloads-}" ] || place kube-apiserver audit/policy.yaml pki/*.yaml pki/sa.pub pki/*ca.crt pki/apiserver*.crt pki/*-client.crt
place kube-controller-manager controller-manager.conf pki/sa.key
place kube-scheduler scheduler.conf
