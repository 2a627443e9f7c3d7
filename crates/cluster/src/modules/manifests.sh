# shellcheck shell=sh disable=SC2154
# Installs and prunes. Given: $manifests, with commas; $releases; the $digest of both; and $seconds to wait.
# The ConfigMap kspray-installed has a line for each object that kspray made, and for each release:
# UID KIND.GROUP NAMESPACE NAME, or `release` NAMESPACE NAME.

recorded() { system_object configmap/kspray-installed "{.data.$1}"; }

is_installed() {
    [ "$(recorded digest)" = "$digest" ] && { [ -z "$manifests" ] || list_objects --filename "$manifests"; } || return
    for release in $releases; do has_helm_release "$release" || return; done
}

# put_release NAMESPACE/NAME/DIGEST ARCHIVE VALUES
put_release() { has_helm_release "$1" || install_helm_release "$1" "$2" --values "$3" --timeout "$((seconds * patience))s"; }

# await_object [NAMESPACE/]KIND/NAME
await_object() {
    case $1 in */*/*) set -- "${1#*/}" --namespace "${1%%/*}" ;; esac
    set -- "$@" --timeout "$((seconds * patience))s"
    case $(echo "$1" | tr '[:upper:]' '[:lower:]') in
    deployment/* | daemonset/* | statefulset/*) await_rollout "$@" ;;
    job/*) await_condition Complete "$@" ;;
    customresourcedefinition/*) await_condition Established "$@" ;;
    apiservice/*) await_condition Available "$@" ;;
    *) await_condition Ready "$@" ;;
    esac
}

# An object that was there before a manifest named it is somebody else's, and is never pruned.
ours() {
    objects=$([ -z "$manifests" ] || identify_objects --filename "$manifests") || [ "$1" ] || return
    echo "$objects" | while read -r uid kind version namespace name created; do
        case $version in */*) kind=$kind.${version%/*} ;; esac
        case $before in
        *"$uid"*) ;;
        *) [ "$(echo "$created" | tr -cd 0-9)" -ge "$began" ] 2>/dev/null || continue ;;
        esac
        [ -z "$uid" ] || echo "$uid $kind $namespace $name"
    done
    for release in $releases; do echo "release ${release%/*}" | tr / ' '; done
}

# record DIGEST LINES
record() {
    lines=$(echo "$2" | awk 'NF && !seen[$0]++ { printf "%s\\n", $0 }')
    printf '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kspray-installed", "namespace": "kube-system"},
        "data": {"digest": "%s", "objects": "%s"}}' "$1" "$lines" | apply_file - >/dev/null
}

prune() {
    echo "$before" | grep -vxF -e "${1:-nothing}" | tac | while read -r uid kind namespace name; do
        if [ "$uid" = release ]; then
            remove_helm_release "$kind" "$namespace" --timeout "$((seconds * patience))s" >&2 || return
            echo "release $namespace"
        elif [ "$uid" ]; then
            [ "$namespace" != '<none>' ] || namespace=default
            said=$(object_field "$kind" "$name" "$namespace" '{.metadata.uid}{.metadata.annotations.kspray/keep}' 2>&1) ||
                case $said in *"have a resource type"*) continue ;; *) echo "$said" >&2 && return 1 ;; esac
            [ "$said" != "$uid" ] || delete_objects "$kind" "$name" --namespace "$namespace" --ignore-not-found --timeout "$((seconds * patience))s" || return
        fi
    done
}

# install_all [NAME CALLS]...: one that lacks a definition, a namespace or a webhook goes to the back
# of the line, since a later one or an operator may bring it.
install_all() {
    before=$(recorded objects) || exit
    # Times of creation are in whole seconds.
    sleep 1
    began=$(date -u +%Y%m%d%H%M%S) deadline=$(($(date +%s) + seconds * patience))
    while [ $# != 0 ]; do
        step=$1 calls=$2 retries=3
        shift 2
        until said=$(eval "$calls" 2>&1 >/dev/null); do
            if [ "$(date +%s)" -ge "$deadline" ] || ! echo "$said" | grep -qE \
                'no matches for kind|could not find the requested resource|failed calling webhook|(namespaces|serviceaccount) "[^"]*" not found'; then
                printf 'cannot apply %s:\n%s\n' "$step" "$said" >&2
                record unfinished "$(echo "$before" && ours partly 2>/dev/null)"
                exit 1
            fi
            if [ $retries = 0 ]; then
                set -- "$@" "$step" "$calls"
                break
            fi
            # A definition that was just applied is served within a moment.
            retries=$((retries - 1))
            sleep 1
        done
    done
    now=$(ours) && record unfinished "$(printf '%s\n' "$before" "$now")" && prune "$now" && record "$digest" "$now"
}
