# shellcheck shell=sh
# Comes before every script of the cluster's modules.

export PATH="/usr/local/bin:/opt/bin:$PATH:/usr/sbin:/sbin" no_proxy='*' NO_PROXY='*'
umask 022
records=/var/lib/kspray patience=${patience:-1}

# certificates_in FILE...: of kubeconfigs or of files in PEM, without any key.
certificates_in() {
    sed -n '/-BEGIN CERTIFICATE-/,/-END CERTIFICATE-/p' "$@" 2>/dev/null
    sed -n 's/.*"client-certificate-data": "\([^"]*\)".*/\1/p' "$@" 2>/dev/null | base64 -d
}

certificates_in_use() (
    cd /etc/kubernetes || exit
    # The one in kubelet.conf is only the kubelet's first.
    kubelet=/var/lib/kubelet/pki/kubelet-client-current.pem
    [ -f $kubelet ] || kubelet=kubelet.conf
    certificates_in pki/*.crt pki/etcd/*.crt ./*admin.conf controller-manager.conf scheduler.conf $kubelet
)

# hand_over: prints the files below this folder for the controller. A host may have no tar.
hand_over() {
    find -L . -type f -exec sh -ec 'for file; do echo "${file#./}"; base64 -w 0 "$file"; echo; done' - {} + | gzip -1
}

# await SECONDS: polls the function `ready`, and prints its last words. If time runs out, adds what `logs` says.
await() {
    deadline=$(($(date +%s) + $1 * patience))
    while :; do
        # Not as a condition, which would switch off `set -e` inside it.
        said=$(ready 2>&1)
        status=$?
        [ "$status" = 0 ] && printf %s "$said" && return
        [ "$(date +%s)" -lt "$deadline" ] || break
        sleep "$((patience / 5)).$((patience % 5 * 2))"
    done
    printf 'still not ready after %s s\n%s\n' $(($1 * patience)) "$said" >&2
    logs >&2
    exit 1
}

# step_state NAME INPUT...: `absent` if the function `check` fails, else `stale` or `current`.
step_state() {
    stamp=$records/steps/$1
    shift
    check >/dev/null 2>&1
    status=$?
    if [ "$status" != 0 ]; then
        echo absent
    elif [ -f "$stamp" ] && [ "$(versions_of "$@")" = "$(cat "$stamp")" ]; then
        echo current
    else
        echo stale
    fi
}

# step_run NAME SECONDS INPUT...: the stamp comes last, so a step that was cut short is still owed.
step_run() {
    stamp=$records/steps/$1 seconds=$2
    shift 2
    mkdir -p "$records/steps" && rm -f "$stamp" || exit
    versions=$(versions_of "$@")
    run
    status=$?
    if [ "$status" != 0 ]; then
        logs >&2
        exit "$status"
    fi
    await "$seconds" >/dev/null
    echo "$versions" >"$stamp"
}

# reload_for UNIT...: a reload is slow, and needless for new units, which systemd has only just read.
reload_for() {
    states=$(systemctl show --property ActiveState,FragmentPath,NeedDaemonReload "$@")
    as_new='ActiveState=inactive|FragmentPath=/etc/systemd/system/.*|NeedDaemonReload=no'
    ! echo "$states" | grep . | grep -qvxE "$as_new" || systemctl daemon-reload
}

versions_of() {
    [ $# = 0 ] || TZ=UTC stat -L -c '%n %s %y' -- "$@" 2>/dev/null
}

# has_release NAME URL: its record holds the URL, then the programs, none of which is newer than it.
# shellcheck disable=SC2094 # the record is only read
has_release() {
    record=$records/releases/$1
    [ -f "$record" ] && {
        read -r url && [ "$url" = "$2" ] || return
        while read -r program; do
            # shellcheck disable=SC3013 # every sh has -nt
            [ -x "$program" ] && ! [ "$program" -nt "$record" ] || return
        done
    } <"$record"
}

# unpack FOLDER: stdin is a release's gzipped tar. Without tar, only its programs come out, whose paths are short.
unpack() (
    command -v tar >/dev/null && exec tar -xzmof - -C "$1"
    set -e
    cd "$1"
    gzip -dc >.tar
    field() { dd if=.tar bs=1 skip=$((at * 512 + $1)) count="$2" status=none | tr -d '\0 '; }
    at=0
    while path=$(field 0 100) && [ "$path" ]; do
        size=$((0$(field 124 12)))
        if [ "$(field 156 1)" = 0 ] && [ $((0$(field 100 8) & 0100)) != 0 ]; then
            case /$path in */../*) exit 1 ;; esac
            mkdir -p "./$(dirname "$path")"
            dd if=.tar of="./$path" bs=1M iflag=skip_bytes,count_bytes skip=$((at * 512 + 512)) count=$size status=none
            chmod 755 "./$path"
        fi
        at=$((at + 1 + (size + 511) / 512))
    done
)

# install_release NAME URL DESTINATION SIZE [FOLDER]: stdin is the program, or an archive with FOLDER.
install_release() {
    set -e
    mkdir -p "$3" "$records/releases"
    staging=$3/.kspray-$1
    rm -rf "$staging"
    trap 'rm -rf "$staging"' EXIT
    mkdir -m 700 "$staging"
    if [ $# = 5 ]; then
        unpack "$staging"
    else
        cat >"$staging/$1"
        [ "$(stat -c %s "$staging/$1")" = "$4" ]
        chmod 755 "$staging/$1"
    fi
    installed=
    for program in "$staging/${5-.}"/*; do
        if [ -f "$program" ] && [ -x "$program" ]; then
            chmod 755 "$program"
            mv -f "$program" "$3/"
            installed="$installed
$3/${program##*/}"
        fi
    done
    [ -n "$installed" ] || { echo "the archive has no program in ${5-}" >&2 && exit 1; }
    echo "$2$installed" >"$records/releases/$1"
}
