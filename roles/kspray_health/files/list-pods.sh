# shellcheck shell=sh
# Prints APP, NODE, UID and addresses of CoreDNS's ready pods, and of the ready probes of $revision.
# Only those on $nodes count, and it fails until each of these has its probe, and CoreDNS runs if $dns is set.

state='{.status.conditions[?(@.type=="Ready")].status}{.metadata.deletionTimestamp}:{.metadata.labels.kspray/revision}'
listed=$(for_each pods "$state {.metadata.labels.k8s-app} {.spec.nodeName} {.metadata.uid} {.status.podIPs[*].ip}" \
    --namespace kube-system --selector 'k8s-app in (kspray-probe, kube-dns)')
pods=$(echo "$listed" | sed -En "s/^True:(${revision:?})? //p")
for node in ${nodes?}; do
    case $pods in *"kspray-probe $node "*) ;; *) echo "$node runs no probe pod" && exit 1 ;; esac
done
# The pods of a node that has just died, or been removed, still count as ready for a while.
own=$(echo "$pods" | while read -r app node rest; do
    case " $nodes " in *" $node "*) echo "$app $node $rest" ;; esac
done)
if [ "${dns?}" ] && ! echo "$own" | grep -q '^kube-dns '; then
    holders=$(echo "$pods" | awk '$1 == "kube-dns" { print $2 }')
    # shellcheck disable=SC2086 # one word for each node
    { [ "$holders" ] && find_nodes $holders | grep -q .; } || { echo "CoreDNS is ready on no node" && exit 1; }
fi
echo "$own"
