# shellcheck shell=sh
# Renews this host's certificates once half of their $life is over, and restarts what reads them.
# A control-plane host signs its own. It also publishes the other hosts' in the API, always fresh.

cd /etc/kubernetes || exit
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
now=$(date +%s) namespace=kspray-renewal owed=${records:?}/renewal-owed

fail() { echo "$*" >&2 && exit 1; }
part() { certificates_in "$1" | openssl x509 -noout "$2"; }
end_of() { said=$(part "$1" -enddate) && date -d "${said#*=}" +%s; }
own() { awk -v node="${node:?}" '$1 == node { print $2, $3, $4, $5 }' renewals; }
field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p"; }

# sign AUTHORITY REQUEST: prints a certificate that lasts from yesterday, for hosts whose clocks are behind.
sign() {
    : >"$work/index"
    echo "$2" | base64 -d | openssl req -inform DER -out "$work/request" || return
    cat >"$work/settings" <<END
[own]
database = $work/index
new_certs_dir = $work
rand_serial = yes
default_md = sha256
copy_extensions = copy
preserve = yes
policy = subject
x509_extensions = extensions
[subject]
commonName = supplied
organizationName = optional
[extensions]
authorityKeyIdentifier = keyid
END
    openssl ca -batch -notext -config "$work/settings" -name own -cert "$1.crt" -keyfile "$1.key" -in "$work/request" \
        -startdate "$(date -u -d @$((now - 86400)) +%Y%m%d%H%M%SZ)" \
        -enddate "$(date -u -d @$((now + ${life:?})) +%Y%m%d%H%M%SZ)" 2>"$work/said" || fail "$(cat "$work/said")"
}

publish() (
    set -e
    awk -v node="$node" '$1 != node' renewals >"$work/others"
    [ -s "$work/others" ] || exit 0
    list_objects configmaps --namespace $namespace --request-timeout 60s \
        --selector "kspray/ends>$((now + life * 5 / 6))" >"$work/listed"
    sed 's|.*/||' "$work/listed" >"$work/fresh"
    grep -vFf "$work/fresh" "$work/others" >"$work/stale" || exit 0
    while read -r holder file authority id request; do
        sign "$authority" "$request" >"$work/signed"
        cat <<END
---
apiVersion: v1
kind: ConfigMap
metadata: { name: "$id", labels: { kspray/ends: "$((now + life))" } }
data: { host: "$holder", file: "$file", certificate: "$(base64 -w 0 "$work/signed")" }
END
    done <"$work/stale" >"$work/objects"
    apply_file "$work/objects" --namespace $namespace >/dev/null
    delete_objects configmaps --namespace $namespace --selector "kspray/ends<$now" >/dev/null
)

# config_map NAME CURL-ARGUMENT...: from any server that answers.
config_map() {
    path=api/v1/namespaces/$namespace/configmaps/$1
    shift
    for server in ${servers:?}; do
        as_host "$@" "https://$server/$path" 2>"$work/said" && return
    done
    cat "$work/said" >&2
    return 1
}

# set_turn HOLDER UNTIL [VERSION]: with a version, only if nobody has written since.
set_turn() {
    config_map turn --request PATCH --header 'Content-Type: application/merge-patch+json' --output /dev/null \
        --data "{\"metadata\": {${3:+\"resourceVersion\": \"$3\"}}, \"data\": {\"holder\": \"$1\", \"until\": \"$2\"}}"
}

# A host whose restart failed keeps the turn, so that no more restart. A dead host's turn lapses.
take_turn() {
    turn=$(config_map turn) || fail "the API does not say whose turn it is"
    lapses=$(echo "$turn" | field until | tr -cd 0-9)
    [ "$(echo "$turn" | field holder)" = "$node" ] || [ "${lapses:-0}" -lt "$now" ] || return
    set_turn "$node" $((now + 900 * ${patience:?} + life / 24)) "$(echo "$turn" | field resourceVersion)"
}

# Puts each file's successor in $work/new, under its id.
gather() {
    mkdir "$work/new"
    own | while read -r file authority id request; do
        new=$work/new/$id
        if [ -f "$authority.key" ]; then
            sign "$authority" "$request" >"$new"
        else
            config_map "$id" | field certificate | base64 -d | openssl x509 >"$new" 2>/dev/null
        fi || fail "the control plane has no renewal of $file"
        if ! openssl verify -CAfile "$authority.crt" "$new" >/dev/null || [ "$(part "$new" -pubkey)" != "$(part "$file" -pubkey)" ]; then
            fail "the renewal of $file is not of its authority and key"
        fi
        [ "$(end_of "$new")" -gt $((now + life / 2)) ] || fail "the control plane's renewal of $file is old"
    done
}

# Each file ends up as the controller would write it.
install_all() {
    own | while read -r file _ id _; do
        new=$work/new/$id
        cp -p "$file" "$file.new" || exit
        case $file in
        *.conf) sed "s|\(\"client-certificate-data\": \"\)[^\"]*|\1$(base64 -w 0 "$new")|" "$file" ;;
        *) cat "$new" && sed '1,/-END CERTIFICATE-/d' "$file" ;;
        esac >"$file.new" && sync "$file.new" && mv "$file.new" "$file" || exit
        echo "renewed $file"
    done
}

ends=$(own | while read -r file _; do end_of "$file"; done | sort -n | head -n 1)
[ "$ends" ] || fail "this host has no certificates to renew"
if [ -f pki/ca.key ]; then
    # A failure shows on the hosts that then get no renewal.
    publish
fi
[ $((ends - now)) -lt $((life / 2)) ] && is_due=yes || is_due=
[ "$is_due" ] || [ -s "$owed" ] || exit 0

# shellcheck disable=SC2034 # claim reads them
run=renewal operator='its own renewal of certificates'
# shellcheck disable=SC2317 # claim calls it for a dead run's command, which the next run ends
ks_stop() { echo busy && exit 1; }
[ -z "$(claim)" ] || { echo "a run of kspray is changing this host" && exit 0; }
[ -z "$is_due" ] || gather || exit

# What runs still has the certificates from before an unfinished renewal.
[ ! -s "$owed" ] || read -r ends <"$owed"
has_turn=
if [ $((ends - now)) -gt $((life / 10)) ]; then
    take_turn || { echo "it is another host's turn" && exit 0; }
    has_turn=yes
# An API that is down, or a host that never gives the turn back, must not let certificates run out.
elif (take_turn); then
    has_turn=yes
fi

echo "$ends" >"$owed"
[ -z "$is_due" ] || install_all || exit
for step in etcd.service kubelet.service control-plane; do
    [ -f "$records/restarts/$step" ] || continue
    # shellcheck source=/dev/null
    (. "$records/restarts/$step")
    status=$?
    [ "$status" = 0 ] || fail "$step did not come back"
done
rm "$owed"
[ -z "$has_turn" ] || set_turn '' 0
