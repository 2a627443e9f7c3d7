# shellcheck shell=sh disable=SC2154,SC2016
# Succeeds if $host accepts a connection on $port within $seconds, and then prints what it
# says if $listen is `1`. The status is 127 if there is no tool to try with.
if command -v bash >/dev/null && command -v timeout >/dev/null; then
    timeout "$((seconds + ${#listen} * seconds))" bash -c '
        exec 3<>"/dev/tcp/$1/$2" || exit 1
        [ -z "$4" ] || { timeout "$3" dd bs=65536 count=1 && timeout 0.1 cat; } <&3 2>/dev/null
        exit 0' bash "$host" "$port" "$seconds" "$listen"
elif ! command -v nc >/dev/null; then
    (exit 127)
elif [ -n "$listen" ]; then
    sleep 1 | nc -w "$seconds" "$host" "$port"
else
    # Some builds of busybox lack -z.
    nc -z -w "$seconds" "$host" "$port" || nc -w "$seconds" "$host" "$port" -e true
fi
