# shellcheck shell=sh
# Prints where a link would lead if its target existed. busybox has no `readlink -m`.
resolve() {
	case $1 in /*) rest=$1 ;; *) rest=$(pwd -P)/$1 ;; esac
	walked='' hops=0
	while [ "$rest" ]; do
		part=${rest%%/*}
		rest=${rest#"$part"}
		rest=${rest#/}
		if [ "$part" = .. ]; then
			walked=${walked%/*}
		elif [ -L "$walked/$part" ] && [ $((hops += 1)) -le 40 ]; then
			target=$(readlink "$walked/$part" && echo .)
			case $target in /*) walked= ;; esac
			rest=${target%??}/$rest
		elif [ "${part:-.}" != . ]; then
			walked=$walked/$part
		fi
	done
	printf '%s\n' "${walked:-/}"
}
