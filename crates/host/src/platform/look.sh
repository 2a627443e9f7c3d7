# shellcheck shell=sh disable=SC2154
# The host's half of `Look`. Starting a program costs far more than all the rest, so while
# $ks_gathers is set, paths are noted for ks_gathered to read with one stat and one sha1sum.

# Sets $p, and prints the link's text, the path, where it leads, what ks_locate finds, the umask
# and its metadata. $2 is a name to look at if $1 is a folder, and $3 asks to follow a link:
# `always` also one that leads nowhere.
ks_look() {
	p=$1
	[ "$2" ] && [ -d "$p" ] && p=${p%/}/$2
	ks_given=$p
	if [ -L "$p" ]; then
		readlink "$p" || return
		if [ "$3" ] && [ -e "$p" ]; then
			p=$(readlink -f "$p" && echo .)
			p=${p%??}
		elif [ "$3" = always ]; then
			p=$(ks_resolve "$p" && echo .)
			p=${p%??}
		fi
	fi
	ks_locate "$p"
	printf '\0%s\0%s\0%s\0%s\0%s\0%s\n' "$ks_given" "$p" "$ks_parent" "${ks_real:+$ks_near}" "$ks_real" "$ks_umask"
	[ -e "$p" ] || [ -L "$p" ] || return 0
	if ks_can_wait; then ks_to_stat="$ks_to_stat $p"; else ks_stat "$p"; fi
}

# Sets $ks_near to the nearest folder above $1 that exists, and $ks_parent to a mark for each path between:
# a dash, or an x if something else is there.
# If a link or a relative path leads there, $ks_real is where it really is. Only that costs a fork.
ks_locate() {
	ks_near=${1%/} ks_parent='' ks_real=''
	while :; do
		case $ks_near in */*) ks_near=${ks_near%/*} ;; *) ks_near=. ;; esac
		if [ "$ks_near" = . ] || [ -d "$ks_near/" ]; then break; fi
		if [ -e "$ks_near" ] || [ -L "$ks_near" ]; then ks_parent=${ks_parent}x; else ks_parent=$ks_parent-; fi
	done
	ks_up=$ks_near
	while [ "$ks_up" ]; do
		case $ks_up in /*) [ -L "$ks_up" ] || { ks_up=${ks_up%/*} && continue; } ;; esac
		ks_real=$(cd -P -- "$ks_near/" 2>/dev/null && echo "$PWD/")
		break
	done
}

ks_sum() {
	[ -f "$p" ] && [ -r "$p" ] || return 0
	ks_can_wait || { ks_read sha1sum; return; }
	ks_to_sum="$ks_to_sum $p"
	[ ! -L "$p" ] || ks_unsized=yes
}

# As ks_sum, for one fork more.
ks_sum_large() {
	if [ "$ks_ahead" ] || [ ! -f "$p" ] || [ ! -r "$p" ]; then ks_sum; else ks_quickly sha1 "$p"; fi
}

# ks_quickly ALGORITHM FILE: openssl starts slowly, but may hash three times as fast as the usual programs.
ks_quickly() {
	case $2 in /*) ;; *) set -- "$1" "./$2" ;; esac
	{ command -v openssl >/dev/null && [ "$(find -L "$2" -prune -size +8192)" ] && openssl dgst "-$1" -r <"$2"; } 2>/dev/null ||
		"$1sum" <"$2"
}

# Gives the file $p to a program; only its start, if $ks_ahead limits what may be read.
ks_read() {
	if [ -z "$ks_ahead" ] || [ ! -r "$p" ]; then
		"$@" <"$p"
	elif [ "$1" = cat ]; then
		head -c "$ks_ahead" <"$p"
	else
		head -c "$ks_ahead" <"$p" | "$@"
	fi
}

# Only names that need no quoting, and no more than a command line holds.
ks_can_wait() {
	case $p in *[!+,./0-9:=@A-Z_a-z-]*) return 1 ;; esac
	[ "$ks_gathers" ] && [ ${#ks_to_stat} -lt 60000 ] && echo later
}

# The fields of `Metadata`, then the SELinux label, which some file systems lack.
ks_stat() {
	stat -c "$ks_fields" "$1" && ks_labels %C "$1"
}

ks_labels() {
	[ ! -e /sys/fs/selinux/enforce ] || stat -c "$@" || :
}

# Ahead of their turn, large files are left out. That takes `find`, so the sizes are looked at first.
# shellcheck disable=SC2086
ks_gathered() {
	if [ "$ks_to_stat" ]; then
		ks_text=$(stat -c "$ks_fields|%n$ks_nl=%s" $ks_to_stat)
		printf '%s\n' "$ks_text"
		ks_labels '%C|%n' $ks_to_stat
		case $ks_text in *=[0-9][0-9][0-9][0-9][0-9][0-9][0-9]*) ks_unsized=yes ;; esac
	fi
	printf '\0'
	if [ "$ks_to_sum" ] && [ "$ks_ahead" ] && [ "$ks_unsized" ]; then
		find -L $ks_to_sum -size "-${ks_ahead}c" -exec sha1sum {} +
	elif [ "$ks_to_sum" ]; then
		sha1sum $ks_to_sum
	fi
	ks_gathers='' ks_unsized='' ks_to_stat='' ks_to_sum=''
}

# Prints where a link would lead if its target existed. busybox has no `readlink -m`.
ks_resolve() {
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

ks_fields=%f:%u:%g:%s:%h:%i:%d:%X:%Y:%U:%G ks_ahead='' ks_gathers='' ks_unsized='' ks_to_stat='' ks_to_sum=''
