# shellcheck shell=sh disable=SC2154,SC3067
# What a run keeps on a host for undo. docs/reference/plans.md states the limits, which are here in KiB and days.
ks_largest=262144 ks_all=1048576 ks_spare=1048576 ks_days=14

# Sets $ks_runs, which only this user may enter, and $ks_kept, the folder named $1 in it.
ks_find_kept() {
	ks_runs=$HOME/.kspray_undo
	[ -O "$HOME" ] && [ -w "$HOME" ] || ks_runs=/var/tmp/kspray_undo-$(id -u)
	ks_kept=$ks_runs/$1
	[ -O "$ks_runs" ] && [ ! -L "$ks_runs" ]
}

ks_open_kept() {
	ks_find_kept "$1" || { mkdir -m 700 "$ks_runs"; ks_find_kept "$1"; } || return
	[ ! -f "$ks_kept/log" ] || return 0
	set -- "$ks_runs"/*
	[ ! -e "$1" ] || find "$@" -prune -mtime "+$((ks_days - 1))" -exec rm -rf {} +
	mkdir -p "$ks_kept" && true >>"$ks_kept/log"
}

# ks_note_places NUMBERS PATH...: where their folders really are. Undo must know one file by all its
# names, and must not follow a link that has been turned since.
ks_note_places() {
	ks_numbers=$1
	shift
	for ks_path; do
		ks_locate "$ks_path"
		[ -z "$ks_real" ] || printf '%s\0' "$ks_numbers" "$ks_near" "$ks_real" >>"$ks_kept/places"
	done
}

# ks_note FOLDER LINES NUMBERS PATH...: all that a change needs which destroys nothing.
ks_note() {
	ks_open_kept "$1" || return 0
	ks_lines=$2
	shift 2
	ks_note_places "$@"
	printf '%s\n' "$ks_lines" >>"$ks_kept/log"
	return 0
} >/dev/null 2>&1

# Whether $1 KiB more may be kept. The oldest runs make way.
ks_has_room() {
	[ "$1" -le $ks_largest ] || return
	for ks_run in "$ks_runs"/*; do
		ks_used=$(du -sk "$ks_runs")
		[ $((${ks_used%%[!0-9]*} + $1)) -gt $ks_all ] || break
		[ "$ks_run" != "$ks_kept" ] || return
		rm -rf "$ks_run"
	done
	# shellcheck disable=SC2046
	set -- "$1" $(df -Pk "$ks_runs")
	ks_free=$((${12} - $1))
	[ $ks_free -ge $ks_spare ] || [ $ks_free -ge $((${10} / 10)) ]
}

# Measuring costs forks, so small things are measured only now and then, with `ks_recheck`.
ks_recheck() {
	if ks_has_room 16384; then true >"$ks_kept/room"; else rm -f "$ks_kept/room"; fi
}

# ks_may_keep KIB [PATH]: of that size, or `small`, or `unknown`.
ks_may_keep() {
	case $1 in
	small) [ -e "$ks_kept/room" ] || { ks_has_room 256 && true >"$ks_kept/room"; } ;;
	unknown) ks_size=$(du -sk "$2") && ks_has_room "${ks_size%%[!0-9]*}" ;;
	*) ks_has_room "$1" ;;
	esac
}

# A copy with owner, mode, times, ACL and extended attributes. With $3, another name if that can be.
ks_clone() {
	[ "$3" ] && ln "$1" "$2" && return
	cp -a "$1" "$2" || ! rm -rf "$2" || return
	[ ! -L /bin/cp ] || [ -L "$1" ] || ks_copy_extras "$1" "$2"
}

# ks_keep_all SLOT FILE...: each under its path from /. GNU cp 9.1 fails on one that is absolute.
ks_keep_all() {
	ks_slot=$ks_kept/$1
	shift
	(mkdir -p "$ks_slot" && cd / && cp -a --parents "$@" "$ks_slot") || rm -rf "$ks_slot"
}

# ks_restore SLOT PATH [hard]: by way of the staged name $t. A folder that is partly there is filled up.
ks_restore() {
	if [ -d "$1" ] && [ ! -L "$1" ]; then
		if [ -d "$2" ] && [ ! -L "$2" ]; then
			cp -an "$1/." "$2" || :
			return
		fi
		ks_clone "$1" "$t" && rm -f "$2" || return
	else
		ks_clone "$1" "$t" "$3" || return
	fi
	ks_replace "$t" "$2" || ! rm -rf "$t"
}

ks_remove_home() {
	[ -d "$1" ] && [ ! -L "$1" ] || return 0
	for ks_file in /etc/skel/* /etc/skel/.[!.]*; do
		[ ! -f "$ks_file" ] || ! cmp -s "$ks_file" "$1/${ks_file##*/}" || rm -f "$1/${ks_file##*/}"
	done
	rmdir "$1" 2>/dev/null || :
}
