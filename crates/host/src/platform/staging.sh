# shellcheck shell=sh disable=SC2154
# Names for what is only on its way, such as a staged file: $ks_mark, the shell's process id, a dash and
# a random word. So what a dead shell left can be told from another run's work, even on a shared disk.
ks_mark=
if [ -r /proc/sys/kernel/hostname ]; then read -r ks_mark </proc/sys/kernel/hostname; else ks_mark=$(uname -n); fi
ks_mark=.kspray-$ks_mark-
ks_swept='' ks_umask=$(umask)

# Removes what dead shells left in the folder $1.
ks_sweep() {
	[ "$ks_swept" != "$1" ] || return 0
	ks_swept=$1
	for ks_left in "$1/$ks_mark"*-*; do
		[ -e "$ks_left" ] || [ -L "$ks_left" ] || continue
		ks_maker=${ks_left%-*}
		ks_maker=${ks_maker##*-}
		[ -e "/proc/$ks_maker" ] || kill -0 "$ks_maker" || { [ "$ks_other" ] && ps -p "$ks_maker" >/dev/null; } || rm -rf "$ks_left"
	done 2>/dev/null
	return 0
}

# Sets $t to a fresh name with the random word $2 in the folder $1.
ks_stage() {
	ks_sweep "$1"
	t=$1/$ks_mark$$-$2
}

# Until ks_filled, what is made is private and new, and $t goes if the request ends early.
ks_fill() {
	trap 'rm -f "$t" "$t~"' EXIT
	trap 'exit 1' HUP PIPE TERM
	umask 077
	set -C
}

ks_filled() {
	set +C
	umask "$ks_umask"
}

# The printf of dash and of busybox does not say why it failed.
ks_explain() {
	# shellcheck disable=SC3067
	[ ! -O "$t" ] || head -c 65536 /dev/zero | cat >>"$t"
	return 1
}

# Makes an empty $t that serves only as a lock.
ks_hold() {
	trap 'rm -f "$t"' EXIT
	trap 'exit 1' HUP PIPE TERM
	set -C
	true >"$t" && set +C
}

# Gives way to any other editor whose staged file has the key that $t ends in. See claim.rs.
ks_claim() {
	for ks_rival in "${t%/*}"/.kspray-*."${t##*.}"; do
		[ "${ks_rival##*/}" = "${t##*/}" ] || [ ! -e "$ks_rival" ] || ks_outdated "${ks_rival##*/}"
	done
}

# Ends the request, and says which file was at stake, who holds it, and whether $t is still there.
ks_outdated() {
	ks_staged=gone
	[ ! -e "$t" ] || ks_staged=there
	(
		cd -P "${t%/*}/" &&
			printf '\0kspray-outdated\0%s\0%s\0%s' "$ks_mark$PWD/${t##*.}" "${1:+$PWD/$1}" "$ks_staged"
	)
	exit 1
}

# Follows a step that failed, perhaps because a rival took this editor for dead.
ks_unless_evicted() {
	set -- $?
	[ -e "$t" ] || ks_outdated
	return "$1"
}

# Gives the file $2 all that $1 has but its content and times. $3 is that owner, and $4 that mode.
ks_inherit() {
	cp --attributes-only --preserve=mode,ownership,xattr "$1" "$2" 2>/dev/null && return
	# Even its owner must be allowed to read a file's attributes.
	# shellcheck disable=SC3067
	if [ -O "$1" ] && [ ! -r "$1" ] && chmod u+r "$1"; then
		[ ! -r "$1" ] || ks_inherit "$@"
		chmod u-r "$1"
		chmod "$4" "$2"
		return
	fi
	# Only root may give a file away, and Ansible goes on without.
	# shellcheck disable=SC3067
	{ [ -O "$1" ] && [ -G "$1" ] && [ -G "$2" ] || chown "$3" "$2" || chgrp "${3#*:}" "$2"; } 2>/dev/null
	chmod u+w "$2"
	ks_copy_extras "$1" "$2"
	chmod "$4" "$2"
}

# Gives the files of the same names in the folder $1 the ACLs and extended attributes of the others.
ks_inherit_all() {
	ks_folder=$1
	shift
	cp --attributes-only --preserve=mode,xattr "$@" "$ks_folder" 2>/dev/null && return
	for ks_old; do ks_copy_extras "$ks_old" "$ks_folder/${ks_old##*/}"; done
}

# Renames $1 to $2, and never into a folder there. mv may refuse because of where a link leads:
# busybox's for one at $2, and GNU's for one at $1 that leads to $2.
ks_replace() {
	# shellcheck disable=SC3013 # every sh has -ef
	if { [ -L "$2" ] && [ ! -f "$2" ]; } || { [ -L "$1" ] && [ "$1" -ef "$2" ] && [ ! -d "$2" ]; }; then
		mv -fT "$1" "$2" 2>/dev/null && return
		if [ -e "$1" ] || [ -L "$1" ]; then rm -f "$2"; fi
	fi
	mv -fT "$1" "$2"
}

ks_back_up() {
	cp -p --preserve=xattr "$1" "$2" 2>/dev/null || { cp -fp "$1" "$2" && ks_copy_extras "$1" "$2"; }
}

# busybox can neither copy nor see ACLs, capabilities and other extended attributes.
ks_copy_extras() {
	[ -z "$ks_other" ] || return 0
	if command -v getfattr; then
		getfattr -d -m - -e hex "$1" | while IFS='=' read -r ks_name ks_value; do
			case $ks_name in [a-z]*) setfattr -n "$ks_name" -v "${ks_value:-0x}" "$2" ;; esac
		done
	elif command -v python3; then
		# Those that only root may set come last.
		python3 -ISc 'import os,sys;a,b=sys.argv[1:];[os.setxattr(b,n,os.getxattr(a,n)) for n in sorted(os.listxattr(a))[::-1]]' "$1" "$2"
	else
		! command -v getfacl || getfacl -c "$1" | setfacl --set-file=- "$2"
		command -v getcap && ks_value=$(getcap "$1") && [ "$ks_value" ] && setcap "${ks_value#"$1 "}" "$2"
	fi
	return 0
} >/dev/null 2>&1

ks_label() {
	[ ! -e /sys/fs/selinux/enforce ] || restorecon -F "$1" 2>/dev/null || :
}

# A folder that lasts as long as this shell. /tmp often forbids running programs.
ks_private=${TMPDIR:-/tmp}
# shellcheck disable=SC3067
if [ -O "$HOME" ] && [ -w "$HOME" ]; then ks_private=$HOME; fi
ks_private=$ks_private/$ks_mark$$-$ks_id
ks_close_private() { [ ! -d "$ks_private" ] || rm -rf "$ks_private"; }
trap ks_close_private EXIT
trap 'exit 1' HUP PIPE TERM

# Makes that folder, unless it is there.
ks_open_private() {
	# shellcheck disable=SC3067
	[ -O "$ks_private" ] && [ ! -L "$ks_private" ] && return
	ks_sweep "${ks_private%/*}"
	mkdir -m 700 "$ks_private"
}
