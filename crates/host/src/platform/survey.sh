# shellcheck shell=sh disable=SC2154
# Where the destination $d is: itself, its nearest folder that exists, and that folder without links.
# Then whether a file is in the way, how the names of staged files start, and the umask.
locate() {
	case $d in /*) ;; *) d=$PWD/$d ;; esac
	near=$d blocked=
	while [ ! -d "$near/" ]; do
		[ ! -e "$near" ] && [ ! -L "$near" ] || blocked=x
		near=${near%/*}
	done
	cd -P "$near/" && printf '%s\0' "$d" "$near" "$PWD" "$blocked" "$ks_mark$$" && umask
}
# Where each folder really is. Nothing for one that is missing.
folders() {
	for p; do
		cd -P "$d/$p" 2>/dev/null && printf %s "$PWD"
		printf '\0'
	done
}
links() {
	for p; do
		[ -L "$p" ] && readlink "$p"
		printf '\0'
	done
}
# One fork for all regular files. Reading a pipe or a device might never end.
sums() {
	i=0 regular=
	for p; do
		i=$((i + 1))
		[ -f "$p" ] && [ ! -L "$p" ] && regular="$regular \"\${$i}\""
	done
	[ -z "$regular" ] || eval "sha256sum $regular"
}
# Hashes the file $1 only if it has the size $2, but not the time $3.
sum_unless_stamped() {
	[ -f "$1" ] && case $(stat -c %s:%Y "$1") in "$2:$3") ;; "$2":*) sums "$1" ;; esac
}
