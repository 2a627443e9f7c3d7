# shellcheck shell=sh
# Evicts the pods of $node within $seconds, as their disruption budgets allow. With $leaving set,
# it gives up on a node that is not ready, whose pods can never end. A pod that has no controller
# goes only with $force, or if it is in the plan that was $agreed.

field() { node_field "${node:?}" "{$1}"; }

lease() { system_object lease/kube-controller-manager '{.spec.holderIdentity} {.spec.renewTime}' || true; }

# Only the leading controller manager takes evicted pods out of their Services, and after its restart
# none leads for a while. So its lease must be renewed once, or three times by a new holder.
last=$(lease) owed=1 tries=0
while [ "$last" ] && [ "$owed" -gt 0 ] && [ $((tries += 1)) -le 60 ]; do
    sleep 1
    now=$(lease)
    if [ "${now% *}" != "${last% *}" ]; then
        owed=3
    elif [ "$now" != "$last" ]; then
        owed=$((owed - 1))
    fi
    last=$now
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
