# shellcheck shell=sh
# Prints where a path leads, as far as it exists: a letter, then the path without links.
# The letter is d for a folder, l for a link, and f for anything else.
start=$PWD
place() {
	case $1 in /*) p=$1 ;; *) p=$start/$1 ;; esac
	printf '%s\0' "$p"
	while [ ! -d "${p%/*}/" ]; do p=${p%/*}; done
	if [ -L "${p%/}" ]; then
		printf l
	elif [ -d "$p" ]; then
		cd -P "$p" && printf d%s "$PWD"
	else
		cd -P "${p%/*}/" && printf f%s "${PWD%/}/${p##*/}"
	fi
	printf '\0'
}
# Also prints how many names each regular file has, with one fork for all.
places() {
	i=0 regular=
	for given; do
		i=$((i + 1))
		[ -f "$given" ] && regular="$regular \"\${$i}\""
	done
	[ -z "$regular" ] || eval "stat -c %h $regular" || echo unknown
	printf '\0'
	for given; do place "$given"; done
}
