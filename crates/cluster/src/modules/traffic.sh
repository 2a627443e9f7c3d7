# shellcheck shell=bash
# Runs in a pod's network. Prints each argument that gets no answer:
#   tcp=ADDRESS=PORT   a connection is taken or refused
#   dns=ADDRESS=TIMES  each of so many $query gets $answer

tcp() {
    # shellcheck disable=SC2016 # for the inner shell
    said=$(LC_ALL=C timeout "${seconds:?}" bash -c 'exec 3<>"/dev/tcp/$0/$1"' "$1" "$2" 2>&1) && return
    # Nothing listens in a probe, but a Service that refuses has no endpoint.
    [[ $2 = 9 && $said = *refused* ]]
}

# Each query has a socket of its own, so that a Service picks a pod anew.
dns() {
    # shellcheck disable=SC2016 # for the inner shell
    replies=$(timeout "$seconds" bash -c 'for ((times = $1; times > 0; times--)); do
        { base64 -d <<<"${query:?}" >&3 && dd bs=512 count=1 status=none <&3; } 3<>"/dev/udp/$0/53" || exit
    done' "$1" "$2" | od -An -v -tx1)
    replies=${replies//[$' \n']/}
    rest=${replies//"${answer:?}"/}
    [ $((${#replies} - ${#rest})) -ge $(($2 * ${#answer})) ]
}

for check; do
    IFS='=' read -r kind address number <<<"$check"
    { "$kind" "$address" "$number" 2>/dev/null || echo "$check"; } &
done
wait
