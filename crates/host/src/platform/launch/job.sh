# shellcheck shell=sh disable=SC2154
# Watches over one job, in a session of its own. Given: $job, a folder; $work, shell text; $limit, seconds.
start=$(date +%s.%N)
# The job may fill the disk, so its end has room from the start.
printf %64s '' >"$job/ending"
# shellcheck disable=SC2016
printf %s "$work" | detached sh -c 'files=$1; shift; eval "$(cat)"' sh "$job/files" >"$job/stdout" 2>"$job/stderr" &
worker=$!
(
	trap 'kill $!; exit' TERM
	sleep "$limit" &
	wait $! || exit
	: >"$job/late"
	# Shells differ in how they take a process group.
	kill -s KILL -- "-$worker" || kill -KILL "-$worker"
) &
timer=$!
wait "$worker"
status=$?
kill "$timer"
rm -rf "$job/files"
echo "$status $start $(date +%s.%N)" 1<>"$job/ending" && mv "$job/ending" "$job/end"
