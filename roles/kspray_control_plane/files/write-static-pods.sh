# shellcheck shell=sh
# Has kubeadm write the static pods, and gives each a revision: a digest of its manifest and of the
# files that it reads only at its start. So the kubelet restarts just those whose inputs changed.
# With $api_reloads, the API server stays: it takes up its own certificates while it runs.

cd /etc/kubernetes || exit
drafts=$(mktemp -d /etc/kubernetes/drafts.XXXXXX)
trap 'rm -rf "$drafts"' EXIT
KUBEADM_INIT_DRYRUN_DIR=$drafts kubeadm init phase control-plane all --config kubeadm.yaml --dry-run >/dev/null

# publish COMPONENT [SED-SCRIPT]
publish() {
    sed "${2-}" "$drafts/$1.final" >"$drafts/new"
    chmod 600 "$drafts/new"
    mv "$drafts/new" "manifests/$1.yaml"
}

# A kubelet that loses a pod while it starts waits two minutes for that pod's volumes.
let_kubelet_settle() {
    for _ in $(seq $((6 * ${patience:?}))); do
        [ "$(find "${records:?}/steps" -name kubelet.service -newermt "$((3 * patience)) seconds ago")" ] || break
        sleep 0.5
    done
}

# place COMPONENT FILE...: adds COMPONENT=REVISION to $replaced, if it takes another's place.
place() {
    component=$1 draft=$drafts/$1.yaml
    shift
    revision=r$(cat "$draft" "$@" | sha256sum | cut -c 1-31)
    mark_objects annotate --local --filename "$draft" --output yaml "kspray/revision=$revision" >"$drafts/marked"
    # Each version of the kubelet would make up another id, and so restart the pod in an upgrade.
    sed "/^metadata:/a\\  uid: $revision # Delete this line when you edit the file, or the kubelet keeps the running pod." \
        "$drafts/marked" >"$drafts/$component.final"
    ! cmp -s "$drafts/$component.final" "manifests/$component.yaml" || return 0
    if [ -f "manifests/$component.yaml" ]; then
        [ "$replaced" ] || { leader=$(own_lease 2>/dev/null) || leader=; let_kubelet_settle; }
        replaced="$replaced $component=$revision"
    fi
    publish "$component"
}

# The kubelet starts a pod only after the former has ended. It looks every 10 to 15 s, and when the manifest changes.
hurry() {
    for try in $(seq 80); do
        sleep 0.5
        waits=
        for pod in $replaced; do
            if ! ls -d /var/log/pods/*_"${pod#*=}" >/dev/null 2>&1; then
                waits=yes
                publish "${pod%=*}" "/^    kspray\\/revision:/a\\    kspray/try: \"$try\""
            elif [ "${pod%=*}" = kube-controller-manager ] && [ "$leader" ]; then
                # The former has ended with its lease held, for which the others would wait 15 s.
                release_lease "$leader" >/dev/null 2>&1 || true
                leader=
            fi
        done
        [ "$waits" ] || break
    done
    for pod in $replaced; do publish "${pod%=*}"; done
}

replaced='' leader=''
[ "${api_reloads-}" ] || place kube-apiserver audit/policy.yaml pki/*.yaml pki/sa.pub pki/*ca.crt pki/apiserver*.crt pki/*-client.crt
place kube-controller-manager controller-manager.conf pki/sa.key
place kube-scheduler scheduler.conf
[ -z "$replaced" ] || hurry
