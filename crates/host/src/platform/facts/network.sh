# shellcheck shell=sh
for name in address mtu operstate type flags speed uevent bonding/mode bonding/slaves bridge/bridge_id bridge/stp_state; do
    want "/sys/class/net/*/$name"
done
exist /sys/class/net/*/brif/*
if has ip; then
    section addresses
    ip -o addr show
    section route4
    ip -4 route show 0.0.0.0/0
    section route6
    ip -6 route show ::/0
else
    want /proc/net/fib_trie /proc/net/route /proc/net/if_inet6 /proc/net/ipv6_route
fi
