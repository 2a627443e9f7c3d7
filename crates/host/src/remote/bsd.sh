# shellcheck shell=sh disable=SC2034,SC2154,SC2317,SC2329
# kspray's shell text is written for GNU's tools and busybox. With those of macOS and FreeBSD, functions
# of the same names reword it. Users' commands never see them.

ks_other='' ks_reworded=''

# On Linux with the usual tools, this starts no program.
ks_meet_system() {
	case $ks_login in /*) [ ! -e /proc/self ] || return 0 ;; esac
	ks_other=$(uname -s)
	[ "$ks_other" != Linux ] || ks_other=
	stat -c %s / && return
	if stat -f %z / && dd iflag=fullblock count=0 </dev/null; then
		ks_use_bsd_tools
		ks_read_login
	else
		[ -z "$ks_other" ]
	fi
} >/dev/null 2>&1

# Sets $ks_format to the format $1 of GNU's stat in BSD's letters.
ks_stat_format() {
	ks_format='' ks_rest=$1
	while :; do
		case $ks_rest in *%*) ;; *) break ;; esac
		ks_format=$ks_format${ks_rest%%%*} ks_rest=${ks_rest#*%}
		ks_letter=${ks_rest%"${ks_rest#?}"} ks_rest=${ks_rest#?}
		for ks_pair in f=Xp s=z h=l X=a Y=m Z=c x=.9Fa y=.9Fm z=.9Fc U=Su G=Sg n=N N=N%SY o=k t=XHr T=XLr a=Mp%03Lp F=HT; do
			case $ks_pair in "$ks_letter"=*) ks_letter=${ks_pair#*=} && break ;; esac
		done
		ks_format=$ks_format%$ks_letter
	done
	ks_format=$ks_format$ks_rest
}

# Runs stat or a program of checksums, also by way of find or xargs.
ks_reword() {
	ks_inside=''
	for ks_word; do
		shift
		case $ks_inside:$ks_word in
		:stat) ks_inside=stat ;;
		stat:-c | stat:-Lc) ks_inside=format ks_word=${ks_word%c}f ;;
		format:*) ks_inside=rest && ks_stat_format "$ks_word" && ks_word=$ks_format ;;
		:sha[0-9]*sum | :md5sum)
			ks_inside=rest
			if ! (unset -f "$ks_word" && command -v "$ks_word" >/dev/null); then
				ks_word=${ks_word%sum}
				case $ks_word in md5) set -- "$@" md5 && ks_word=-r ;; *) set -- "$@" shasum -a && ks_word=${ks_word#sha} ;; esac
			fi
			;;
		esac
		set -- "$@" "$ks_word"
	done
	command "$@"
}

# ks_copy_attributes FILE STAGED: only a copy gets a file's ACL and extended attributes.
ks_copy_attributes() {
	command cp -p "$1" "$2~" && cat "$2" >|"$2~" && command touch -r "$2" "$2~" && command mv -f "$2~" "$2" && return
	! rm -f "$2~"
}

ks_use_bsd_tools() {
	ks_reworded='stat find xargs md5sum sha1sum sha224sum sha256sum sha384sum sha512sum'
	for ks_word in $ks_reworded; do eval "$ks_word() { ks_reword $ks_word \"\$@\"; }"; done
	ks_reworded="$ks_reworded cp date head mv touch"
	cp() {
		for ks_last; do :; done
		case "$1 $2" in
		--attributes-only*)
			shift 2
			[ -d "$ks_last" ] || { ks_copy_attributes "$@" && return; } || return
			while [ $# -gt 1 ]; do ks_copy_attributes "$1" "$ks_last/${1##*/}" && shift || return; done
			;;
		'-a --parents')
			shift 2
			while [ $# -gt 1 ]; do mkdir -p "$ks_last/${1%/*}" && command cp -a "$1" "$ks_last/$1" && shift || return; done
			;;
		*) command cp "$@" ;;
		esac
	}
	date() {
		if [ "$1" = -d ]; then command date -j -f '%Y-%m-%d %H:%M:%S' "$2" "$3"; else command date "$@"; fi
	}
	head() { [ "$1 $2" = '-c 0' ] || command head "$@"; }
	mv() {
		[ "$1" = -fT ] || { command mv "$@" && return; } || return
		[ ! -d "$3" ] || [ -L "$3" ] || { [ -d "$2" ] && rmdir "$3"; } || return
		command mv -fh "$2" "$3"
	}
	touch() {
		ks_inside=''
		for ks_word; do
			shift
			case $ks_inside$ks_word in
			-d) ks_inside=time: ;;
			time:*) ks_inside=rest ks_word=${ks_word#@} && ks_word=$(command date -u -r "${ks_word%.*}" +%Y-%m-%dT%H:%M:%SZ) ;;
			esac
			set -- "$@" "$ks_word"
		done
		command touch "$@"
	}
}

# Every first request starts with a fence, and the controller knows this status.
ks_meet_system || {
	ks_fence() { exit 78; }
	ks_long() { exit 78; }
}
