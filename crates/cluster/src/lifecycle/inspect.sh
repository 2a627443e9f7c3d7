# shellcheck shell=sh
# Prints how this host's part of the cluster is, as lines of NAME=VALUE, then its certificates.

for release in kubelet etcd; do
    sed -n "1s|.*/v\([0-9][0-9.]*\)/.*|$release=\1|p" "${records:?}/releases/$release" 2>/dev/null
done

# A step's record names its inputs as they were when it last ran.
for stamp in "$records"/steps/*; do
    [ -f "$stamp" ] || continue
    step=${stamp##*/}
    # shellcheck disable=SC2046 # one word for each input
    [ "$(versions_of $(cut -d ' ' -f 1 "$stamp"))" = "$(cat "$stamp")" ] || echo "fault=$step: its files changed"
    case $step in *.service | *.timer) systemctl is-active --quiet "$step" || echo "fault=$step is not running" ;; esac
done

if [ -x /usr/local/bin/kspray-etcdctl ] && kspray-etcdctl --command-timeout 10s endpoint health >/dev/null 2>&1; then
    kspray-etcdctl --command-timeout 10s endpoint status | awk -F ', ' '{ print "member=" ($5 == "true" || $9 == "true" ? "leader" : "healthy") }'
fi
if [ -n "${api-}" ] && api_is_ready "$api" >/dev/null 2>&1; then
    echo api=ready
    show_objects nodes --server "https://$api" --request-timeout 30s --no-headers | awk '{ print "node=" $1, $2, $5 }'
fi
! systemctl is-failed --quiet kspray-renew.service || echo "fault=kspray-renew.service has failed"
certificates_in_use
exit 0
