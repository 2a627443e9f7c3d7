# shellcheck shell=sh
# Makes the rules on stdin those that kspray has in the firewall. Written by kspray.
# Each is `open PORT`, `admit PORT ADDRESS` or `trust RANGE`.
set -ef
record=/var/lib/kspray/firewall-${kind:?}

# in_ufw add|remove
in_ufw() {
    [ "$1" = add ] && verb=allow || verb='delete allow'
    # shellcheck disable=SC2086 # the verb may be two words
    while read -r rule what from; do
        ports=$(echo "${what%/*}" | tr - :)
        case $rule in
        open) ufw $verb "$ports/${what#*/}" comment kspray ;;
        admit) ufw $verb proto "${what#*/}" from "$from" to any port "$ports" comment kspray ;;
        trust)
            ufw $verb from "$what" comment kspray
            ufw route $verb from "$what" comment kspray
            ufw route $verb to "$what" comment kspray
            ;;
        esac
    done
}

# in_firewalld add|remove
in_firewalld() {
    verb=$1 ports='' ranges=''
    set --
    while read -r rule what from; do
        case $from in *:*) family=ipv6 ;; *) family=ipv4 ;; esac
        case $rule in
        open) ports="$ports --$verb-port=$what" ;;
        admit) set -- "$@" "--$verb-rich-rule=rule family=$family source address=$from port port=${what%/*} protocol=${what#*/} accept" ;;
        trust) ranges="$ranges --$verb-source=$what" ;;
        esac
    done
    [ $# != 0 ] || [ "$ports$ranges" ] || return 0
    if [ -z "${zone-}" ]; then
        device=$(ip -o address show to "${address:?}" | cut -d ' ' -f 2)
        zone=$(firewall-cmd --get-zone-of-interface "$device" 2>/dev/null) || zone=$(firewall-cmd --get-default-zone)
    fi
    # Twice, since a reload would drop the rules that others have added. One call takes one kind of rule.
    # shellcheck disable=SC2086 # one word for each port and range
    for lasting in '' --permanent; do
        [ $# = 0 ] || firewall-cmd --quiet $lasting --zone "$zone" "$@"
        [ -z "$ports" ] || firewall-cmd --quiet $lasting --zone "$zone" $ports
        [ -z "$ranges" ] || firewall-cmd --quiet $lasting --zone trusted $ranges
    done
}

mkdir -p "${record%/*}"
touch "$record"
# Cluster state 1 may have this script in place of a record. Its ports are open to all.
script=/etc/kspray/firewall.sh
if [ -f $script ]; then
    grep -oE '[0-9:-]+/(tcp|udp)' $script | sed 's/:/-/; s/^/open /' | sort -u >>"$record"
    grep -oE '(--add-source|allow from) [0-9a-f.:]+/[0-9]+' $script | sed 's/.* /trust /' | sort -u >>"$record"
    rm $script
fi

cat >"$record.new"
# The new ones come first, so that no traffic is cut in between.
grep -vxFf "$record" "$record.new" | "in_$kind" add
grep -vxFf "$record.new" "$record" | "in_$kind" remove
mv "$record.new" "$record"
