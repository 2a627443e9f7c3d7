# shellcheck shell=sh
# A terminal has one output. This carries stderr on it in tagged pieces, each short enough to be
# one write. `.` ends a line and `+` continues it.
ks_tag_lines() {
	LC_ALL=C
	ks_piece='????????????????'
	ks_piece=$ks_piece$ks_piece$ks_piece$ks_piece
	ks_piece=$ks_piece$ks_piece$ks_piece$ks_piece
	while IFS= read -r ks_text; do
		while [ ${#ks_text} -gt 256 ]; do
			printf '\036%s%.256s+\n' "$1" "$ks_text"
			# shellcheck disable=SC2295 # It is a pattern.
			ks_text=${ks_text#$ks_piece}
		done
		printf '\036%s%s.\n' "$1" "$ks_text"
	done
}

# Starts the real shell, given as the arguments after the tag.
ks_on_terminal() {
	stty raw -echo -iexten
	ks_tag=$1
	shift
	# From a terminal, bash reads ahead of the line that it was asked for. From a pipe it does not.
	cat | {
		{ "$@" 2>&1 >&3 3>&- | ks_tag_lines "$ks_tag"; } 3>&1
		kill $$
	}
	exit
}
