# shellcheck shell=sh
# Removes what kspray installed, and prints a word if there was any. $ours is the cluster's id, if
# known. What says that the host is ours goes last, so that a reset which is cut short can go on.
set -e
records=/var/lib/kspray marker=/etc/kubernetes/pki/cluster-id units=/etc/systemd/system
id=$(cat $marker 2>/dev/null) || [ -d $records ] || exit 0
if [ -n "$id" ] && [ "$id" != "${ours:-$id}" ]; then
    echo "it belongs to another cluster" >&2
    exit 1
fi
echo reset
[ "${only_look:?}" = false ] || exit 0
exec >&2

is_ours() { grep -qs 'Written by kspray' "$1"; }
has() { command -v "$1" >/dev/null; }
mounts_in() { awk -v top="$1/" 'index($2, top) == 1 { print $2 }' /proc/mounts | sort -r; }

# A volume that is still mounted holds someone's data, so nothing is deleted through a mount.
wipe() {
    for folder; do
        [ -d "$folder" ] || continue
        folder=$(readlink -f "$folder")
        mounts_in "$folder" | while read -r mount; do umount "$(printf %b "$mount")" || true; done
        [ -z "$(mounts_in "$folder")" ] || { echo "cannot unmount $(mounts_in "$folder")" && exit 1; }
        find "$folder" -mindepth 1 -maxdepth 1 ! -name lost+found -exec rm -rf {} +
        rmdir "$folder" 2>/dev/null || true
    done
}

stop() {
    for unit; do
        is_ours "$unit" || continue
        systemctl disable --quiet --no-reload "${unit##*/}"
        systemctl stop "${unit##*/}"
    done
}

stop $units/kubelet.service $units/kspray-*.timer $units/kspray-*.socket $units/kspray-*.service $units/etcd.service
if is_ours $units/kubelet.service; then
    # Given the time, kube-vip takes its addresses off the host.
    if grep -lsx kube-vip /proc/[0-9]*/comm | cut -d / -f 3 | xargs kill 2>/dev/null; then sleep 4; fi
    systemctl kill --signal KILL kubepods.slice 2>/dev/null || true
    if has ctr && [ -S /run/containerd/containerd.sock ]; then
        # containerd clears the dead tasks itself. Deleting one by force can hang.
        for _ in $(seq 30); do
            [ -n "$(ctr --namespace k8s.io tasks list --quiet)" ] || break
            sleep 1
        done
        ctr --namespace k8s.io containers list --quiet | xargs -r ctr --namespace k8s.io containers delete || true
    fi
    if is_ours $units/cri-dockerd.service; then
        stop $units/cri-dockerd.service
        docker ps --all --quiet --filter name=^k8s_ | xargs -r docker rm --force || true
        wipe /var/lib/cri-dockerd
    fi
    systemctl stop kubepods.slice 2>/dev/null || true
    for namespace in /run/netns/cni-*; do
        [ ! -e "$namespace" ] || ip netns delete "${namespace##*/}"
    done
    for link in cni0 flannel.1 flannel-v6.1 kube-ipvs0 vxlan.calico cilium_host cilium_vxlan; do
        ip link delete "$link" 2>/dev/null || true
    done
    for family in 4 6; do ip -$family route flush proto 201 2>/dev/null || true; done
    for tool in iptables ip6tables; do
        rules=$($tool-save 2>/dev/null) || continue
        echo "$rules" | grep -Ev 'KUBE-|FLANNEL-|cali[-:]|CILIUM|CNI-(HOSTPORT|DN)|--comment "?kspray' | $tool-restore --wait
    done
    for family in ip ip6; do nft delete table $family kube-proxy 2>/dev/null || true; done
    wipe /var/lib/kubelet /var/log/pods /var/log/containers /var/log/kubernetes /run/cni-ipam /run/flannel /var/lib/cni/results
    rm -f /etc/cni/net.d/10-containerd-net.conflist /etc/cni/net.d/10-flannel.conflist /opt/cni/bin/flannel
    # The kubelet writes this for its graceful shutdown.
    rm -f /etc/systemd/logind.conf.d/99-kubelet.conf
fi

# A containerd of the host's own shares these folders with kspray's.
if is_ours $units/containerd.service && ! [ -x /usr/bin/containerd ]; then
    stop $units/containerd.service
    systemctl kill --signal KILL containerd.service 2>/dev/null || true
    wipe /run/containerd /var/lib/containerd /opt/containerd /etc/containerd
fi
if is_ours $units/etcd.service; then
    data=$(sed -n 's/.*--data-dir=\([^ "]*\).*/\1/p' $units/etcd.service)
    [ -z "$data" ] || wipe "$data"
    wipe /var/backups/kspray-etcd
    [ -x /usr/bin/etcd ] || ! id etcd >/dev/null 2>&1 || userdel etcd
fi

! id kspray-health >/dev/null 2>&1 || userdel kspray-health

# Each record lists the programs of one release, after its address.
for record in "$records"/releases/*; do
    [ ! -f "$record" ] || sed 1d "$record" | while read -r program; do rm -f "$program"; done
done
if [ -f /etc/kspray/firewall ]; then
    sh /etc/kspray/firewall </dev/null || true
    rm -f /etc/kspray/firewall.rules
elif [ -f /etc/kspray/firewall.sh ]; then
    sed -E '/^set -e/d; s/--add-/--remove-/g; s/^(ufw( route)?) allow/\1 delete allow/' /etc/kspray/firewall.sh | sh || true
fi
for file in /etc/resolv.conf /etc/dnf/dnf.conf /etc/sysconfig/proxy; do
    # In place, since the file may be a link or a mount.
    ! grep -qs "^# BEGIN kspray's" $file || { rest=$(sed "/^# BEGIN kspray's/,/^# END kspray's/d" $file) && echo "$rest" >$file; }
done
rm -f /etc/apt/apt.conf.d/90kspray-proxy /etc/ssl/certs/kspray.pem
for place in $units /etc/sysctl.d /etc/modules-load.d /etc/containerd /etc/cni /etc/kspray /usr/local/bin /opt/bin \
    /etc/systemd/resolved.conf.d /etc/NetworkManager/conf.d \
    /usr/local/share/ca-certificates /etc/pki/ca-trust/source/anchors /etc/pki/trust/anchors; do
    [ -d "$place" ] || continue
    find "$place" -type f -size -100 -exec grep -l 'Written by kspray' {} + | while read -r file; do rm -f "$file"; done
    find "$place" ! -type d \( -name 'kspray[-.]*' -o -name '*-kspray.*' \) -exec rm -f {} +
done
if [ -f $records/steps/trust ]; then
    if has update-ca-trust; then update-ca-trust extract; else update-ca-certificates --fresh || true; fi
fi
[ ! -f $records/steps/resolved ] || systemctl try-restart systemd-resolved
rmdir /etc/kspray /opt/cni/bin /opt/cni /etc/cni/net.d /etc/cni /var/lib/cni $units/kubelet.service.d $units/containerd.service.d 2>/dev/null || true
systemctl daemon-reload
systemctl reset-failed etcd.service kubelet.service containerd.service 'kspray-*' 2>/dev/null || true

if [ -n "$id" ]; then
    find /etc/kubernetes/ ! -type d ! -name cluster-id -exec rm -f {} +
    wipe /etc/kubernetes
fi
wipe $records
