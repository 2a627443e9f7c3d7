# shellcheck shell=sh disable=SC2154
# The client of warm.py. Each shell has at most one such Python, which ends with it.

trap '[ ! -p "$ks_private/requests" ] || echo 1<>"$ks_private/requests"; ks_close_private' EXIT

# ks_ask_python KEY NAME: fails if no Python took the task. Otherwise it exits with the module's status.
ks_ask_python() {
	[ -p "$ks_private/replies" ] && read -r ks_me _ </proc/self/stat || return
	# Opening never waits this way, and the replies end if nobody else has them open.
	# shellcheck disable=SC2094
	exec 5<>"$ks_private/replies" 6<"$ks_private/replies" 5<>"$ks_private/requests" 7<&0 8>&1 9>&2
	echo "$ks_me $1 $2" >&5
	if ! read -r ks_task <&6 || [ "$ks_task" = stale ]; then
		exec 5>&- 6<&- 7<&- 8>&- 9>&-
		return 1
	fi
	trap 'kill -TERM "-$ks_task"; sleep 1; kill -KILL "-$ks_task"; exit 1' HUP TERM
	read -r ks_status <&6
	exit "${ks_status:-1}"
}

# ks_python KEY NAME PYTHON...: runs a module on the arguments in stdin. KEY stands for all that a
# loaded Python depends on. It returns only where no Python stays, as on a host without /proc.
ks_python() {
	ks_key=$1-${3##*/} ks_module=$2
	shift 2
	ks_ask_python "$ks_key" "$ks_module"
	[ -e /proc/self/stat ] && "$@" "$ks_private/kspray_warm.py" "$ks_private" $$ "$ks_key" </dev/null >/dev/null 2>&1 &&
		ks_ask_python "$ks_key" "$ks_module"
}
