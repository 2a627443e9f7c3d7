# shellcheck shell=sh
# A kubelet of another version gives static pods new ids, and ends the old ones within two seconds.
# So before it starts, the API server begins its slow shutdown, in which the balancers leave it.

running=$("/proc/$(systemctl show --property MainPID --value kubelet)/exe" --version 2>/dev/null || true)
if [ "$running" ] && [ "$running" != "$(kubelet --version)" ]; then
    flag=$(grep -so -e '--advertise-address=.*' /etc/kubernetes/manifests/kube-apiserver.yaml || true)
    # shellcheck disable=SC2013 # these paths have no spaces
    for name in $(grep -lsx kube-apiserver /proc/[0-9]*/comm); do
        process=${name%/comm}
        if grep -qsxzF -e "$flag" "$process/cmdline" && kill "${process#/proc/}"; then
            sleep 4
        fi
    done
fi
