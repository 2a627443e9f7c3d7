# shellcheck shell=bash disable=SC2034
# A restore over three running members of etcd, which must come out alike.

hosts=(a:node b:node c:node)
versions=$(cat "${here:?}/../demo/kubernetes-version")
steps=(install backup restore)

step_install() {
    inventory "a b c" ""
    succeeds run
    write_data
}

step_backup() {
    succeeds run backup -e backup_file=backup.tar.gz
}

step_restore() {
    local revision
    kubectl delete secret data >/dev/null
    succeeds run restore -e backup_file=backup.tar.gz --yes
    read_data c
    revision=$(write_marker later)
    on a kspray-etcdctl endpoint hashkv --cluster --rev "$revision" >hashes
    [ "$(cut -d , -f 2 hashes | uniq -c | awk '{ print $1 }')" = 3 ] || fail "the members differ: $(cat hashes)"
    is_settled
}
