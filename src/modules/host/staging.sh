# shellcheck shell=sh disable=SC2154
# Names for what is only on its way, such as a staged file: $ks_mark, the shell's process id, a dash and
# a random word. So what a dead shell left can be told from another run's work, even on a shared disk.
ks_mark=
[ ! -r /proc/sys/kernel/hostname ] || read -r ks_mark </proc/sys/kernel/hostname
ks_mark=.kspray-$ks_mark-
ks_swept=

# Removes what dead shells left in the folder $1.
ks_sweep() {
	[ "$ks_swept" != "$1" ] || return 0
	ks_swept=$1
	for ks_left in "$1/$ks_mark"*-*; do
		[ -e "$ks_left" ] || [ -L "$ks_left" ] || continue
		ks_maker=${ks_left%-*}
		ks_maker=${ks_maker##*-}
		[ -e "/proc/$ks_maker" ] || kill -0 "$ks_maker" || rm -rf "$ks_left"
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
	trap 'rm -f "$t"' EXIT
	trap 'exit 1' HUP PIPE TERM
	umask 077
	set -C
}

ks_filled() {
	set +C
	umask "$1"
}

# The printf of dash and of busybox does not say why it failed.
ks_explain() {
	# shellcheck disable=SC3067
	[ ! -O "$t" ] || head -c 65536 /dev/zero | cat >>"$t"
	return 1
}

ks_label() {
	[ ! -e /sys/fs/selinux/enforce ] || restorecon -F "$1" 2>/dev/null || :
}

# A folder that lasts as long as this shell. /tmp often forbids running programs.
ks_private=${TMPDIR:-/tmp}
# shellcheck disable=SC3067
if [ -O "$HOME" ] && [ -w "$HOME" ]; then ks_private=$HOME; fi
ks_private=$ks_private/$ks_mark$$-$ks_id
trap '[ ! -d "$ks_private" ] || rm -rf "$ks_private"' EXIT
trap 'exit 1' HUP PIPE TERM

# Makes that folder, unless it is there.
ks_open_private() {
	# shellcheck disable=SC3067
	[ -O "$ks_private" ] && [ ! -L "$ks_private" ] && return
	ks_sweep "${ks_private%/*}"
	mkdir -m 700 "$ks_private"
}
