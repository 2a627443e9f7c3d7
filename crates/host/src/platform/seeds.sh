# shellcheck shell=sh disable=SC2154
# The hosts' half of seeds.rs.

# Makes the private folder $d, which goes when the request ends.
ks_open_scratch() {
	d=$ks_private/$ks_id
	umask 077
	trap 'rm -rf "$d"' EXIT
	trap 'exit 1' HUP PIPE TERM
	ks_open_private && mkdir "$d"
}

# ks_serve ADDRESS PORT HOST_KEY AUTHORIZED_KEY: prints its folder, then sshd's log. That key can read
# the file as it arrives, and do nothing else.
ks_serve() {
	ks_open_scratch && cd "$d" && pwd && true >file && printf '%s\n' "$3" >key &&
		printf 'restrict,command="sh '\''%s'\''" %s\n' "$d/send" "$4" >authorized && cat >send <<'END' &&
cd "${0%/*}" && exec <file || exit
while [ -e file ] && [ ! -e whole ]; do cat && sleep 0.2 || exit; done
exec cat
END
		/usr/sbin/sshd -D -e -f /dev/null -h "$d/key" -p "$2" -o "ListenAddress=$1" -o "AuthorizedKeysFile=\"$d/authorized\"" \
			-o "AllowUsers=$(id -un)" -o AuthenticationMethods=publickey -o StrictModes=no -o PidFile=none \
			-o MaxStartups=1000 2>&1
	echo ended
}

ks_store() {
	cat >>"$1/file" && true >"$1/whole"
}

# ks_take USER ADDRESS PORT KEY HOST_KEY SIZE SHA256: fills $t, and prints its path if the digest is right.
ks_take() {
	ks_open_scratch && printf '%s\n' "$4" >"$d/key" && printf 'seed %s\n' "$5" >"$d/known" || return
	trap 'rm -rf "$d" "$t"' EXIT
	set -C
	ks_text=$(
		{ cd "$d" && ssh -nT -F /dev/null -i key -l "$1" -p "$3" -c aes128-gcm@openssh.com,aes128-ctr -o BatchMode=yes \
			-o IdentitiesOnly=yes -o IdentityAgent=none -o HostKeyAlias=seed -o StrictHostKeyChecking=yes \
			-o UserKnownHostsFile=known -o GlobalKnownHostsFile=/dev/null -o ConnectTimeout=5 \
			-o ServerAliveInterval=10 -- "$2"; } | head -c "$6" >"$t" && ks_quickly sha256 "$t"
	)
	[ "${ks_text%% *}" = "$7" ] && echo "$t" && t=$d
}
