# shellcheck shell=sh
# Prints APP, NODE, UID and addresses of CoreDNS's ready pods, and of the ready probes of $revision.
# Only those on $nodes count, and it fails until each of these has its probe.

state='{.status.conditions[?(@.type=="Ready")].status}{.metadata.deletionTimestamp}:{.metadata.labels.kspray/revision}'
listed=$(kubectl get pods --namespace kube-system --selector 'k8s-app in (kspray-probe, kube-dns)' --output \
    "jsonpath={range .items[*]}$state {.metadata.labels.k8s-app} {.spec.nodeName} {.metadata.uid} {.status.podIPs[*].ip}{\"\\n\"}{end}")
pods=$(echo "$listed" | sed -En "s/^True:(${revision:?})? //p")
for node in ${nodes?}; do
    case $pods in *"kspray-probe $node "*) ;; *) echo "$node runs no probe pod" && exit 1 ;; esac
done
# The pods of a node that has just died, or been removed, still count as ready for a while.
echo "$pods" | while read -r app node rest; do
    case " $nodes " in *" $node "*) echo "$app $node $rest" ;; esac
done
