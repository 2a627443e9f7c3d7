# shellcheck shell=bash disable=SC2034,SC2016
# A cluster that no run of kspray touches until its first certificates have ended.
# a and b are control-plane hosts, e has only etcd, and w is a worker.

hosts=(a:node b:node e:node w:node)
versions=$(cat "${here:?}/../demo/kubernetes-version")
steps=(install outlive take_in)

step_install() {
    inventory "a b" w
    sed -i "/^\[etcd\]/a e ansible_user=ops ansible_host=$(address e)" hosts.ini
    echo 'certificates: {lifetime: 10m}' >>cluster.yaml
    succeeds run
    on w 'cp /etc/kubernetes/pki/kubelet-server.crt /root/first.crt'
    write_data
}

first_has_ended() { ! on w openssl x509 -checkend 0 -in /root/first.crt; }
outlive() { eventually first_has_ended && sleep 30; }

# Prints when each of a host's renewals began and ended.
renewals() {
    on "$1" journalctl --output short-unix --unit kspray-renew |
        awk '/: renewed / && !began { began = $1 } /Finished|Failed to start/ && began { print began, $1; began = 0 }'
}

# The second round of renewals is under way, so a port may be closed for a moment.
keep_served() { served "$@" >served.crt && [ -s served.crt ]; }

step_outlive() {
    local host port
    polled w outlive
    for host in a b e w; do
        renewals $host | grep . || fail "$host renewed nothing"
    done >renewed.txt
    sort -n renewed.txt | awk '$1 < ended { exit 1 } { ended = $2 }' || fail "two hosts restarted at once: $(cat renewed.txt)"
    for port in a:2379 a:6443 a:10250 b:6443 e:2379 e:2380 w:10250; do
        eventually keep_served "${port%:*}" "${port#*:}"
        openssl x509 -checkend 60 -in served.crt >/dev/null || fail "$port serves a certificate that ends"
    done
    on w 'openssl x509 -checkend 0 -in /var/lib/kubelet/pki/kubelet-client-current.pem' >/dev/null || fail "the kubelet's login has ended"
    for host in e w; do
        [ -z "$(on $host 'find /etc/kubernetes /var/lib/kspray -name "*ca.key"')" ] || fail "$host has an authority's key"
    done
    eventually is_healthy
    kubectl rollout restart deployment/web >/dev/null
    eventually kubectl rollout status --timeout 20s deployment/web
    # An API server drops its connections to kubelets when it takes up a renewed certificate.
    eventually kubectl exec deployment/web -- true
    read_data w
}

all_started() {
    local host
    for host in a b e w; do started $host etcd kubelet; done
    on a pidof kube-apiserver kube-controller-manager kube-scheduler
}

all_are_fresh() {
    local host
    for host in a b e w; do
        on $host 'openssl x509 -checkend 330 -in /etc/kubernetes/pki/host-client.crt; ! test -e /var/lib/kspray/renewal-owed' || return
    done
}

step_take_in() {
    local before
    # So that no renewal falls into the run.
    eventually all_are_fresh
    before=$(all_started)
    cp .kspray/pki.json pki.before
    succeeds run
    [ "$(all_started)" = "$before" ] || fail "the run restarted something"
    ! cmp -s pki.before .kspray/pki.json || fail "the state has not taken the renewals in"
}
