# shellcheck shell=sh disable=SC2154
# GNU tar compares an archive with the destination itself. Other programs unpack into a scratch folder.
# Given: $dest and $archive; the switches $checking, $keep and $absolute; $escapes, an option that leads
# elsewhere; $compared, a format for stat; $ignored, a pattern for tar's differences; untar and unpack_zip.

made=''
clean_up() {
	[ -z "$work" ] || drop_work
	[ -z "$made" ] || rm -f "$made"
}

begin() {
	[ -d "$dest" ] || return
	work=''
	trap clean_up EXIT
	trap 'exit 1' HUP PIPE TERM
}

# Stores stdin where Ansible would: in the user's home.
receive() {
	ks_stage "${TMPDIR:-${ks_private%/*}}" "archive$ks_id"
	made=$t archive=$t
	(umask 077 && set -C && cat >"$archive")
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
	is_gnu=
	[ "$format" = zip ] || case $(tar --version 2>/dev/null) in *'GNU tar'*) is_gnu=yes ;; esac
}

unpack() {
	if [ "$format" = zip ]; then
		unpack_zip "$1"
	else
		untar -x ${keep:+--keep-newer-files} -C "$1"
	fi </dev/null
}

# Prints `differs` if unpacking would change the destination.
compare() {
	recognise
	differs=
	if [ "$is_gnu" ]; then compare_in_place; else compare_with_copy; fi || return
	echo "$differs"
}

# Also sets $members, since each pass decompresses the whole archive. Block numbers tell them from differences.
compare_in_place() {
	said=$(LC_ALL=C untar -dvR --show-transformed-names --quoting-style=escape -C "$dest" 2>&1 </dev/null)
	status=$?
	members=$(printf '%s\n' "$said" | sed -nE '/^block [0-9]+: \*\* (Block of NULs|End of File) \*\*$/d; s/^block [0-9]+: //p')
	[ $status != 0 ] || return 0
	# A missing file is only a warning, so this is a damaged archive or a member that it lacks.
	[ $status = 1 ] || untar -t >/dev/null </dev/null || return
	! printf '%s\n' "$said" | grep -qvE ": ($ignored) differs\$|^block [0-9]+: |^tar: (Removing leading|: )" || differs=differs
}

compare_with_copy() {
	[ -z "$escapes" ] || ! echo "\`$escapes\` in extra_opts leads outside dest, which needs GNU tar" >&2 || return
	spare=${TMPDIR:-/var/tmp}
	[ -w "$spare" ] || spare=/tmp
	# Beside the destination there is room for the archive's content, but perhaps not twice.
	{ [ -z "$checking" ] && copy_into "$dest" 2>/dev/null; } || copy_into "$spare" || return
	(
		cd "$work/tree" && find . -mindepth 1 -type d -print0 >"$work/folders" &&
			find . -type l -print0 >"$work/links" && find . -type f -print0 >"$work/files"
	) || return
	# Folders that are no members have no mode of the archive's.
	list | while IFS= read -r name; do
		case /$name in */../*) ;; */) [ ! -d "$work/tree/$name" ] || printf './%s\0' "$name" ;; esac
	done >"$work/members"
	{ [ "$format" = zip ] || [ "$(stat -c %a "$work/tree")" = 1700 ] || printf '.\0'; } >"$work/top"
	survey "$work/tree" >"$work/wanted"
	survey "$dest" >"$work/before"
	cmp -s "$work/wanted" "$work/before" || differs=differs
}

copy_into() {
	[ -z "$work" ] || drop_work
	ks_sweep "$1"
	times=$(stat -c %y "$1/")
	work=$(mktemp -d "$1/$ks_mark$$-XXXXXXXX") || return
	# An archive that has the member `./` changes this odd mode.
	mkdir -m 1700 "$work/tree" && unpack "$work/tree" >&2
}

drop_work() {
	chmod -R u+rwX "$work"
	rm -rf "$work"
	[ "$differs" ] || [ "${work%/*}" != "$dest" ] || touch -m -d "$times" "$dest" 2>/dev/null
	work=
}

# What the folder $1 has under the archive's names.
survey() (
	cd "$1" || exit
	xargs -0 -r stat -L -c %F <"$work/folders"
	xargs -0 -r stat -L -c "${compared#%F:%s}" <"$work/members"
	xargs -0 -r stat -c %N <"$work/links"
	xargs -0 -r stat -c "$compared" <"$work/files" && xargs -0 -r sha1sum <"$work/files"
) 2>/dev/null

# Prints `changed` if it was: with keep_newer, what differs may stay.
install() {
	[ "$differs" ] || return 0
	if [ "$is_gnu" ]; then
		before=$([ -z "$keep" ] || describe '%F:%a:%s:%Y')
		unpack "$dest" >&2 || return
		[ "$keep" ] && [ "$before" = "$(describe '%F:%a:%s:%Y')" ] || echo changed
		return 0
	fi
	find "$work/tree" ! -type d -exec rm -f {} + 2>/dev/null
	unpack "$dest" >&2 || return
	# Unlike GNU tar, these programs leave a folder that exists as it is.
	case $compared in *%a*)
		(cd "$work/tree" && xargs -0 -r stat -c '%a %n' <"$work/members") | while read -r mode name; do
			[ "$name" = ././ ] || chmod "0000$mode" "$dest/$name"
		done
		;;
	esac
	survey "$dest" | cmp -s - "$work/before" || echo changed
}

# The paths of the archive's members and of their top folders, from the destination.
names() {
	[ "$is_gnu" ] || { cat "$work/top" "$work/folders" "$work/links" "$work/files" && return; }
	relative='s,^/+,,;'
	[ -z "$absolute" ] || relative=
	{ [ -z "$members" ] || printf '%s\n' "$members"; } |
		sed -E "$relative"'/(^|\/)\.\.(\/|$)/d; s,(.)/+$,\1,; /^\//b; s,^(\./)*,./,; p; s,^(\./[^/]*)/.*,\1,' |
		sort -u | tr '\n' '\0' | xargs -0 -r printf '%b\0'
}

# Describes, in the format $1, what the destination has under the archive's names.
describe() {
	names | (cd "$dest" && xargs -0 -r stat -c "$1")
	:
} 2>/dev/null

list() {
	if [ "$format" = zip ]; then
		unzip -Z1 "$archive" 2>/dev/null || unzip -qql "$archive" | sed -nE 's/^ *[0-9]+ +[0-9-]+ [0-9:]+   //p'
	else
		untar -t --show-transformed-names --quoting-style=literal 2>/dev/null || untar -t | sed 's/ -> .*//'
	fi </dev/null
}
