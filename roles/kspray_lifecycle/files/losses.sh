# shellcheck shell=sh

# losses NODE...: prints what draining them destroys.
losses() {
    pod='{.spec.nodeName}|{.metadata.namespace}/{.metadata.name}|{.status.phase}'
    owner='{.metadata.ownerReferences[?(@.controller==true)].kind}|{.metadata.annotations.kubernetes\.io/config\.mirror}'
    [ $# = 1 ] && only=spec.nodeName=$1 || only=
    pods=$(for_each pods "$pod|$owner|{.spec.volumes[?(@.emptyDir)].name}" --all-namespaces --field-selector "$only")
    echo "$pods" | awk -F '|' -v nodes=" $* " '
        $1 == "" || !index(nodes, " " $1 " ") || $3 == "Succeeded" || $3 == "Failed" || $4 == "DaemonSet" || $5 != "" { next }
        $4 == "" { print "Pod " $2 " on " $1 " has no controller, and will not come back." }
        $6 != "" { gsub(/ /, ", ", $6); print "Pod " $2 " on " $1 " loses its emptyDir data: " $6 "." }'
}
