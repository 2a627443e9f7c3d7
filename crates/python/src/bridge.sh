# shellcheck shell=sh
# bridge.sh FOLDER STEP ...: the host's half of bridge.py. Input and output pass as numbered files.
folder=$1 step=$2

say() { echo "kspray-bridge $*"; }

feed() {
    n=0
    while :; do
        if [ -e "$folder/in.$n" ]; then
            cat "$folder/in.$n" || return
            rm -f "$folder/in.$n"
            n=$((n + 1))
        elif [ -e "$folder/closed" ]; then
            [ -e "$folder/in.$n" ] || return
        else
            read -r _ <&4
        fi
    done
}

collect() {
    n=1000000000
    while dd bs=1048576 count=1 of="$folder/$1" 2>/dev/null && [ -s "$folder/$1" ]; do
        mv "$folder/$1" "$folder/$1.$n"
        n=$((n + 1))
    done
}

ring() { echo 1<>"$folder/bell"; }

has_news() {
    for file in "$folder"/out.* "$folder"/err.* "$folder/exit"; do
        [ ! -e "$file" ] || return 0
    done
    return 1
}

case $step in
start)
    mkfifo "$folder/bell" || exit
    detach=$(command -v setsid || echo nohup)
    "$detach" sh "$0" "$folder" serve "$3" </dev/null >/dev/null 2>&1 &
    say folder "$folder"
    ;;
serve)
    feed 4<>"$folder/bell" | {
        { { sh -c "$3" 3>&-; echo $? >"$folder/status"; } 2>&3 | collect out; } 3>&1 | collect err
        : >"$folder/closed"
        ring
        mv "$folder/status" "$folder/exit"
    }
    # In case nobody is left to ask.
    sleep 10
    [ ! -d "$folder" ] || { sleep 300 && rm -rf "$folder"; }
    ;;
*)
    [ "${4:-}" != piped ] || cat >"$folder/input"
    [ ! -e "$folder/input" ] || mv "$folder/input" "$folder/in.$3"
    [ "$step" != close ] || : >"$folder/closed"
    ring
    tries=50
    while [ "$step" != poll ] && [ "$tries" -gt 0 ] && ! has_news; do
        sleep 0.01 || break
        tries=$((tries - 1))
    done
    status=
    [ ! -e "$folder/exit" ] || read -r status <"$folder/exit"
    for file in "$folder"/err.* "$folder"/out.*; do
        [ -e "$file" ] || continue
        kind=${file##*/}
        printf 'kspray-bridge %s ' "${kind%.*}"
        base64 <"$file" | tr -d '\n'
        echo
        rm -f "$file"
    done
    [ -z "$status" ] || { rm -rf "$folder" && say exit "$status"; }
    say end
    ;;
esac
