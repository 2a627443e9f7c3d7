# shellcheck shell=sh
# Evicts the pods of $node within $seconds, as their disruption budgets allow. With $leaving set,
# it gives up on a node that is not ready, whose pods can never end. A pod that has no controller
# goes only with $force, or if it is in the plan that was $agreed.

field() { node_field "${node:?}" "{$1}"; }

# Only the leading controller manager takes evicted pods out of their Services, and after its restart
# none leads for a while. So one must have held the lease for some seconds, and still renew it.
first=
for _ in $(seq 60); do
    read -r acquired renewed holder <<END
$(system_object lease/kube-controller-manager '{.spec.acquireTime} {.spec.renewTime} {.spec.holderIdentity}' || true)
END
    [ "$renewed" ] || break
    renewed=$(date -d "$renewed" +%s)
    first=${first:-$renewed} age=$(($(date +%s) - renewed)) held=$((renewed - $(date -d "$acquired" +%s)))
    # Where the clocks differ, a renewal must be seen.
    if [ "$holder" ] && [ $held -ge 4 ] && { [ "${age#-}" -le 2 ] || [ "$renewed" != "$first" ]; }; then break; fi
    sleep 1
done

# The mark tells our cordon from one that an operator wants to keep.
cordoned=$(field .spec.unschedulable)
[ "$cordoned" = true ] ||
    patch_node "$node" '{"metadata": {"annotations": {"kspray/cordoned": "true"}}, "spec": {"unschedulable": true}}' >/dev/null

lost=$(losses "$node")
unplanned=$(echo "$lost" | grep 'has no controller' | grep -vxF -e "${agreed:-nothing}" || true)
if [ "$unplanned" ] && [ -z "${force-}" ]; then
    echo "$unplanned"
    echo "That was not in the plan, so $node stays cordoned and keeps its pods. Run this again for a new plan."
    exit 1
fi

[ "$force$agreed" ] && forced=true || forced=false
deadline=$(($(date +%s) + ${seconds:?}))
until [ -n "${leaving-}" ] && [ "$(field '.status.conditions[?(@.type=="Ready")].status')" != True ]; do
    said=$(evict_from "$node" --force="$forced" --timeout "$((seconds < 30 ? seconds + 1 : 30))s" 2>&1) && break
    if [ "$(date +%s)" -ge "$deadline" ]; then
        echo "$node still has pods after $seconds s, and stays cordoned; -e node_drain_timeout=SECONDS waits longer"
        echo "$said" | sort -u | tail -n 10
        exit 1
    fi
    sleep 1
done
