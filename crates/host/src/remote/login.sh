# shellcheck shell=sh disable=SC2034,SC2154,SC3013
# A shell keeps the groups, limits and environment that it started with. Under Ansible each task
# gets them afresh, so a shell serves requests only while their sources are as it found them.

# Calls $1 with the files that a login reads, apart from the accounts.
ks_with_settings() {
	"$@" /etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/nsswitch.conf \
		/etc/security/limits.conf /etc/security/limits.d/* /etc/security/pam_env.conf /etc/security/group.conf \
		/etc/pam.d/su* /etc/pam.d/common-session* /etc/pam.d/system-auth /etc/sudoers /etc/sudoers.d/* /etc/doas.conf \
		/etc/profile /etc/profile.d/* /etc/bash.bashrc /etc/bashrc "$HOME/.profile" "$HOME/.bash_profile" \
		"$HOME/.bashrc" "$HOME/.zshenv" "$HOME/.pam_environment" "$HOME/.ssh/environment"
}

# Lists those that exist, a line each. One that is made later changes the time of its folder.
ks_watch() {
	ks_watched='' ks_newest=/etc
	for ks_file; do
		[ -e "$ks_file" ] || continue
		ks_watched=$ks_watched$ks_file$ks_nl
		[ ! "$ks_file" -nt "$ks_newest" ] || ks_newest=$ks_file
	done
}

# The document's pipe or file has the present time.
ks_read_login() {
	command exec 7<<END
.
END
	ks_with_settings ks_watch /etc/passwd /etc/group /etc /etc/default /etc/security \
		/etc/security/limits.d /etc/pam.d /etc/sudoers.d /etc/profile.d "$HOME" "$HOME/.ssh"
	ks_login=$(
		ks_with_settings stat -Lc '%n %i %s %z'
		# A login's account is read once a connection, and that of `become` each time.
		[ -z "$ks_became" ] || exec grep -hwF -e "${USER:-$LOGNAME}" /etc/passwd /etc/group
	)
}

ks_all_older() {
	set -f
	IFS=$ks_nl
	# shellcheck disable=SC2086
	set -- $ks_watched
	IFS=$ks_blanks
	set +f
	# /dev/fd is slow to reach, so the newest file stands in for it.
	[ /dev/fd/7 -nt "$ks_newest" ] || return
	for ks_file; do [ ! "$ks_file" -nt "$ks_newest" ] || return; done
}

# Starts no program unless one of those files, or a folder of them, has been touched.
ks_is_current() {
	ks_all_older && return
	ks_text=$ks_login
	ks_read_login 2>/dev/null
	[ "$ks_text" = "$ks_login" ]
}

ks_serves() {
	ks_is_current && return
	ks_fence declined
	return 1
}

ks_blanks=$IFS
ks_read_login 2>/dev/null
ks_machine=
[ ! -r /etc/machine-id ] || read -r ks_machine </etc/machine-id
