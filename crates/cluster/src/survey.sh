# shellcheck shell=sh
# Prints what the cluster must know of this host, as lines of NAME=VALUE.

echo "uid=$(id -u)"
echo "login=${SUDO_USER:-${DOAS_USER:-root}}"
echo "machine=$(uname -m)"
echo "kernel=$(uname -r)"
echo "hostname=$(uname -n)"
echo "clock=$(date +%s)"
getconf GNU_LIBC_VERSION 2>/dev/null | sed 's/^glibc /glibc=/'
# shellcheck disable=SC1091
(. /etc/os-release && echo "distribution=$ID ${ID_LIKE-}")
sed -n 's/^MemTotal: *\([0-9]*\).*/memory=\1/p' /proc/meminfo
df -Pk /var/lib | { read -r _ && read -r _ _ _ free _ && echo "free_disk=$free"; }
sed -n 's/^ *[0-9]*: [0-9A-F]*:\([0-9A-F]*\) [^ ]* 0A .*/listening=\1/p' /proc/net/tcp /proc/net/tcp6 2>/dev/null
sed 's/^/asset_tag=/' /sys/class/dmi/id/board_asset_tag 2>/dev/null
if [ -n "${disk-}" ]; then
    [ -b "$disk" ] || echo "disk_fault=is not a block device"
    findmnt --source "$disk" --mountpoint /var/lib/kspray-data >/dev/null || echo "disk_fault=$(disk_fault "$disk")"
fi

grep -q '^kspray-health:' /etc/passwd && echo "health_user=yes"
[ -f /var/lib/kspray/steps/trust ] && echo "trusts=yes"

# A unit that runs has one of these links.
running=/run/systemd/units/invocation
[ -L $running:firewalld.service ] && echo "firewall=firewalld"
grep -qs '^ENABLED=yes' /etc/ufw/ufw.conf && command -v ufw >/dev/null && echo "firewall=ufw"
[ -L $running:NetworkManager.service ] && echo "network_manager=yes"
grep -qs '^nameserver 127.0.0.53' /etc/resolv.conf && echo "systemd_resolved=yes"
ip -6 route show default proto ra 2>/dev/null | sed -n 's/.* dev \([^ ]*\).*/\1/p' | sort -u | while read -r device; do
    grep -qsx 0 "/proc/sys/net/ipv6/conf/$device/accept_ra" || echo "autoconfigured=$device"
done
[ -d /run/systemd/system ] && echo "systemd=yes"

# Only the first user namespace maps every id.
if [ -r /proc/self/uid_map ] && read -r _ _ ids </proc/self/uid_map && [ "$ids" != 4294967295 ]; then
    echo "user_namespace=yes"
elif command -v modprobe >/dev/null; then
    for module in overlay br_netfilter vxlan nf_conntrack ip_vs ip_vs_rr; do
        [ -d /sys/module/$module ] || modprobe --dry-run --quiet $module || echo "lacks_module=$module"
    done
else
    echo "lacks=kmod"
fi

for program in ip iptables curl openssl gzip bash; do
    command -v "$program" >/dev/null || echo "lacks=$program"
done

ip -o address show scope global | while read -r _ device _ address flags; do
    case "$device $flags" in
    *" temporary "*) ;;
    cni* | flannel* | docker* | kube-* | cali* | vxlan*.calico | cilium*) ;;
    *)
        echo "address=$address"
        read -r mtu <"/sys/class/net/$device/mtu" && echo "mtu=${address%/*} $mtu"
        ;;
    esac
done
device=$(ip -4 route show default | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
if [ -n "$device" ]; then
    ip -4 -o address show dev "$device" scope global | sed -n '1s/.* inet \([0-9.]*\).*/default_address=\1/p'
fi

# What `hostResolver` added is not the host's own, and goes in the run that switches it off.
ours=$(sed -n 's/^DNS=//p' /etc/systemd/resolved.conf.d/kspray.conf 2>/dev/null)
not_ours="/^# BEGIN kspray's cluster DNS/,/^# END/d; /^nameserver $ours\$/d"
# A pod cannot reach a resolver on the host's loopback, such as systemd-resolved's stub.
for file in /etc/resolv.conf /run/systemd/resolve/resolv.conf /run/NetworkManager/no-stub-resolv.conf; do
    if grep -qs '^nameserver' "$file" && ! grep -Eq '^nameserver[[:space:]]+(127\.|::1)' "$file"; then
        echo "resolv_conf=$file"
        sed -En -e "$not_ours" -e 's/^(nameserver|search)[[:space:]]+([^#;]*[^#;[:space:]]).*/\1=\2/p' "$file"
        break
    fi
done

if [ -f /etc/kubernetes/pki/cluster-id ]; then
    echo "cluster_id=$(cat /etc/kubernetes/pki/cluster-id)"
    certificates_in_use | sed 's/^/certificate=/'
fi
in_use=$(sed -n 's/.* --data-dir=\([^ ]*\).*/\1/p' /etc/systemd/system/etcd.service 2>/dev/null)
[ -d "${in_use:-${etcd_data:?}}/member/wal" ] && echo "etcd_data=yes"
grep -qs STATE=new /var/lib/kspray/etcd-first-start && echo "etcd_founder=yes"
for path in /etc/kubernetes/kubelet.conf /etc/kubernetes/manifests/*.y*ml /etc/kubernetes/pki/ca.* \
    /etc/kubernetes/ssl /etc/ssl/etcd "$etcd_data/member" /var/lib/kubelet/kubeconfig \
    /var/lib/rancher/k3s /var/lib/rancher/rke2 /var/lib/k0s /var/snap/microk8s/current; do
    [ -e "$path" ] && echo "trace=$path"
done
exit 0
