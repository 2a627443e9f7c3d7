# shellcheck shell=sh disable=SC2154
# Unpacks into a scratch folder first, to learn whether the destination differs. That needs no GNU tar.
# Given: $dest, $archive, $compared (a format for stat), and the functions untar and unpack_zip.

begin() {
	[ -d "$dest" ] || return
	work=${TMPDIR:-/var/tmp}
	[ -w "$work" ] || work=/tmp
	ks_sweep "$work"
	work=$(mktemp -d "$work/$ks_mark$$-XXXXXXXX") || return
	trap 'chmod -R u+rwX "$work"; rm -rf "$work"' EXIT
	trap 'exit 1' HUP PIPE TERM
	# An archive that has the member `./` changes this odd mode.
	mkdir -m 1700 "$work/tree"
}

# Sets $format. busybox's tar may have to be told of the compression.
recognise() {
	case $(head -c 4 "$archive" | od -An -tx1 | tr -d ' ') in
	504b0[35]*) format=zip ;;
	1f8b*) format=-z ;;
	425a683*) format=-j ;;
	fd377a58) format=-J ;;
	*) format= ;;
	esac
}

unpack() {
	if [ "$format" = zip ]; then
		unpack_zip "$1"
	else
		untar -x -C "$1"
	fi </dev/null
}

# What the folder $1 has under the archive's names. Of a folder, only its presence counts.
survey() (
	cd "$1" || exit
	xargs -0 -r stat -L -c %F <"$work/folders"
	xargs -0 -r stat -c %N <"$work/links"
	xargs -0 -r stat -c "$compared" <"$work/files" && xargs -0 -r sha1sum <"$work/files"
) 2>/dev/null

# Prints `differs` if unpacking would change the destination.
compare() {
	recognise
	unpack "$work/tree" >&2 || return
	(
		cd "$work/tree" && find . -mindepth 1 -type d -print0 >"$work/folders" &&
			find . -type l -print0 >"$work/links" && find . -type f -print0 >"$work/files"
	) || return
	{ [ "$(stat -c %a "$work/tree")" = 1700 ] || printf '.\0'; } >"$work/top"
	survey "$work/tree" >"$work/wanted"
	survey "$dest" >"$work/before"
	cmp -s "$work/wanted" "$work/before" || echo differs
}

# Prints `changed` if it was: with keep_newer, what differs may stay.
install() {
	cmp -s "$work/wanted" "$work/before" && return
	rm -rf "$work/tree" 2>/dev/null
	unpack "$dest" >&2 || return
	survey "$dest" | cmp -s - "$work/before" || echo changed
}

# Describes, in the format $1, what the destination has under the archive's names.
describe() (
	cd "$dest" && cat "$work/top" "$work/folders" "$work/links" "$work/files" | xargs -0 -r stat -c "$1"
	:
) 2>/dev/null

list() {
	if [ "$format" = zip ]; then
		unzip -Z1 "$archive" 2>/dev/null || cat "$work/folders" "$work/links" "$work/files" | tr '\0' '\n' | cut -c 3-
	else
		untar -t --show-transformed-names --quoting-style=literal 2>/dev/null || untar -t
	fi </dev/null
}
