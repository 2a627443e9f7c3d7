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

dns() {
    for ((times = $2; times > 0; times--)); do
        reply=$({ base64 -d <<<"${query:?}" >&3 && timeout "$seconds" dd bs=512 count=1 status=none <&3; } 3<>"/dev/udp/$1/53" | od -An -v -tx1)
        [[ ${reply//[$' \n']/} = *"${answer:?}"* ]] || return
    done
}

for check; do
    IFS='=' read -r kind address number <<<"$check"
    { "$kind" "$address" "$number" 2>/dev/null || echo "$check"; } &
done
wait
