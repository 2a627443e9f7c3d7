# shellcheck shell=sh
# The host's half of the protocol. The shell reads one line a request and evaluates it; the line
# sets ks_id and calls one of these. A reply ends with a fence on both stdout and stderr.
# shellcheck disable=SC2154,SC2034 # Requests set ks_id and use ks_nl.

ks_nl='
'
ks_self=

# After `become`, the login user's home may be closed to us, and many programs then fail.
[ -r . ] && [ -x . ] || cd 2>/dev/null || cd / || exit

ks_fence() {
	printf '\036%s\n' "$ks_id" >&2
	printf '\036%s%s\n' "$ks_id" "$1"
}

# Ends one of a request's several answers, with its status.
ks_part() {
	printf '%s%03d' "$ks_cut" "$?"
	printf %s000 "$ks_cut" >&2
}

# Ends the request if the last command failed.
ks_ok() {
	set -- $?
	[ "$1" = 0 ] || exit "$1"
}

ks_step() { ks_ok && ks_part; }

# `read` takes a system call a byte, so a long request follows as a counted block.
ks_long() {
	ks_line=$(dd bs="$1" count=1 iflag=fullblock 2>/dev/null)
	# The full stop proves that the connection was not cut part-way.
	case $ks_line in *"#$2.") eval "$ks_line" ;; *) exit 1 ;; esac
}

ks_script() {
	(eval "set --;$1") </dev/null
	ks_fence $?
}

# Tidy scripts share a subshell and its id, which saves a fork for each. It reads the next requests
# itself, until a script or the controller says `exit`.
ks_share() {
	(
		ks_shared "$1"
		while IFS= read -r ks_line; do eval "$ks_line"; done
	)
	ks_fence "$? left"
}

ks_shared() {
	eval "set --;$1" </dev/null
	ks_fence $?
}

# The command writes to pipes of its own, so that a daemon that it leaves holds those and not the
# session. Its status goes through the same pipes, and a second fence follows their end.
# Nothing is put in the background, where dash would have the command ignore SIGINT for good.
ks_run() {
	ks_listen | { ks_command "$@" </dev/null 2>&1 >&3 3>&- | cat >&2 3>&-; } 3>&1 | {
		cat
		ks_fence
	}
}

# Takes the line that follows ks_run: `#stop` to end the command, or an empty one once its reply
# has arrived, to end relays that a daemon keeps open.
ks_listen() {
	read -r ks_text || return
	if [ "$ks_text" ]; then
		# shellcheck disable=SC2016 # It is the inner shell's parent.
		ks_self=$(exec sh -c 'echo $PPID')
		ks_stop $$
	else
		trap '' TERM
		ks_end_leaves $$
	fi
} 2>/dev/null

ks_command() {
	# A shell reports a child's death by signal on its stderr, which is not the command's output.
	exec 4>&2 2>/dev/null
	if [ $# = 1 ]; then
		(ks_user "$1")
	else
		# shellcheck disable=SC2059 # The format is the input, escaped.
		printf "$2" 4>&- | ks_user "$1"
	fi
	set -- $?
	ks_fence "$1" 2>&4
}

ks_user() {
	exec 2>&4 4>&- 7<&-
	# shellcheck disable=SC2086
	[ -z "$ks_reworded" ] || unset -f $ks_reworded
	eval "set --;$1"
}

# Their parents live on to wait for them, so that none writes into the next reply.
ks_end_leaves() {
	ks_children "$1"
	# shellcheck disable=SC2086
	set -- "$1" $ks_list
	[ $# = 1 ] && [ "$1" != $$ ] && kill -TERM "$1"
	shift
	for ks_pid; do ks_end_leaves "$ks_pid"; done
}

ks_stream() {
	ks_feed | {
		(eval "set --;$1")
		ks_fence $?
		exec cat >/dev/null
	}
}

# Input comes in chunks, each after a line with its block size and count. A lone 0 ends it.
ks_feed() {
	while read -r ks_size ks_count; do
		[ "$ks_size" = 0 ] && return
		dd bs="$ks_size" count="$ks_count" iflag=fullblock 2>/dev/null || break
	done
	# The connection was cut. The script must not take that for the end of its input.
	trap '' TERM
	ks_tree=
	ks_walk $$ 0
	# shellcheck disable=SC2086
	kill -TERM $ks_tree
} 2>/dev/null

# Ends every descendant of a shell, giving them two seconds to clean up.
# shellcheck disable=SC2086
ks_stop() {
	ks_tree=
	ks_walk "$1" STOP
	kill -TERM $ks_tree
	kill -CONT $ks_tree
	for ks_count in 1 2 3 4 5 6 7 8 9 10; do
		ks_list=
		for ks_pid in $ks_tree; do
			kill -0 "$ks_pid" && ks_list="$ks_list $ks_pid"
		done
		ks_tree=$ks_list
		[ "$ks_tree" ] || return 0
		sleep 0.2
	done
	for ks_pid in $ks_tree; do ks_walk "$ks_pid" STOP; done
	kill -KILL $ks_tree
} 2>/dev/null

# Adds the descendants of $1 to ks_tree, sending each the signal $2 before looking below it.
ks_walk() {
	ks_children "$1"
	for ks_pid in $ks_list; do
		[ "$ks_pid" = "$ks_self" ] && continue
		kill -"$2" "$ks_pid" || continue
		ks_tree="$ks_tree $ks_pid"
		ks_walk "$ks_pid" "$2"
	done
}

ks_children() {
	ks_list=
	if [ -e /proc/$$/task/$$/children ]; then
		for ks_file in /proc/"$1"/task/*/children; do
			ks_text=
			read -r ks_text <"$ks_file"
			ks_list="$ks_list $ks_text"
		done
	elif [ -e /proc/$$/stat ]; then
		ks_list=$(grep -l "^PPid:.$1\$" /proc/[0-9]*/status | cut -d/ -f3)
	else
		ks_list=$(pgrep -P "$1")
	fi
}
