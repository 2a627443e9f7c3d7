# shellcheck shell=sh disable=SC2154
# The host's half of `Status`. ks_find comes first, and the others tell of its path.

# ks_find PATH -L|''
ks_find() {
	p=$1 ks_follow=$2 ks_there=
	if [ -e "$p" ] || { [ -z "$2" ] && [ -L "$p" ]; }; then ks_there=yes; fi
}

ks_any() {
	for ks_path; do
		if [ -e "$ks_path" ] || [ -L "$ks_path" ]; then return 0; fi
	done
	return 1
}

# Outside an open folder, only its own message tells a missing path from one that is out of reach.
ks_details() {
	# BSD's stat would describe the link itself.
	[ "$ks_there" ] || [ -z "$ks_reworded" ] || [ ! -L "$p" ] || { LC_ALL=C cat "$p"; return; }
	if [ "$ks_there" ] || [ -L "$p" ] || [ ! -x "${p%/*}/." ]; then LC_ALL=C stat ${ks_follow:+-L} -c "$1" "$p"; fi
}

ks_access() {
	[ -r "$p" ] && printf r
	[ -w "$p" ] && printf w
	[ -x "$p" ] && printf x
}

ks_target() {
	[ -L "$p" ] || return 0
	readlink "$p"
	printf '\0'
	if [ -e "$p" ]; then readlink -f "$p"; else ks_resolve "$p"; fi
}

ks_digest() {
	if { [ "$ks_follow" ] || [ ! -L "$p" ]; } && [ -f "$p" ] && [ -r "$p" ]; then ks_read "$1"; fi
}

ks_mime() {
	[ "$ks_there" ] && command -v file >/dev/null && file -b --mime-type --mime-encoding "$p"
}

ks_flags() {
	[ "$ks_there" ] && command -v lsattr >/dev/null && lsattr -vd "$p"
}
