# shellcheck shell=sh
# Takes this host's lock for the run $run of $operator, or prints `locked_by=`. The lock names the
# shell that serves the run, and on a second line what connects it, so it ends with either.

started() {
    sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | cut -d ' ' -f 20
}

# The nearest process above this shell that is an SSH server or kspray itself, and when it started.
connector() {
    process=$$
    while [ "$process" -gt 1 ] && read -r stat <"/proc/$process/stat"; do
        # shellcheck disable=SC2086 # its fields are numbers
        set -- ${stat##*) }
        case $stat in
        *\(sshd* | *\(dropbear* | *\(kspray* | *\(ansible*) echo "$process ${20}" && return ;;
        esac
        process=$2
    done
}

take_lock() {
    flock 9
    { read -r holder shell since who && read -r link linked; } <"$1"
    if [ "$holder" ] && [ "$holder" != "${run:?}" ] && [ "$(started "$shell")" = "$since" ]; then
        if [ -z "$link" ] || [ "$(started "$link")" = "$linked" ]; then
            echo "locked_by=$shell $who"
            return 1
        fi
        # A dead run's last command is still going, and must not work beside this run.
        ks_stop "$shell"
    fi
    { echo "$run $$ $(started $$) ${operator:?}" && connector; } >"$1"
    return 0
}

# The shell of a run that has just ended may need a moment.
lock=/run/kspray.lock tries=0 link=
# shellcheck disable=SC2094 # the descriptor only carries flock
until ! [ -w /run ] || verdict=$(take_lock $lock 9>>$lock); do
    tries=$((tries + 1))
    [ $tries -lt 20 ] || { echo "$verdict" && break; }
    sleep 0.5
done
