# shellcheck shell=sh disable=SC2154
# The hosts' half of seeds.rs.

# Enters a new folder, which goes if the request fails.
ks_enter_new() {
	umask 077
	ks_open_private && mkdir "$ks_private/$ks_id" && cd "$ks_private/$ks_id" || return
	trap 'rm -rf "$PWD"' EXIT
	trap 'exit 1' HUP PIPE TERM
}

# Keeps stdin, and prints its folder.
ks_store() {
	[ -x /usr/sbin/sshd ] && ks_enter_new && cat >file && trap - EXIT && pwd
}

# ks_serve FOLDER ADDRESS PORT HOST_KEY AUTHORIZED_KEY: that key can read the file, and do nothing else.
ks_serve() {
	umask 077
	cd "$1" && printf '%s\n' "$4" >key && printf 'restrict,command="cat '\''%s'\''" %s\n' "$1/file" "$5" >authorized &&
		/usr/sbin/sshd -D -e -f /dev/null -h "$1/key" -p "$3" -o "ListenAddress=$2" -o "AuthorizedKeysFile=\"$1/authorized\"" \
			-o "AllowUsers=$(id -un)" -o AuthenticationMethods=publickey -o StrictModes=no -o PidFile=none \
			-o MaxStartups=1000 2>&1
	rm -rf "$1"
	echo ended
}

# ks_take USER ADDRESS PORT KEY HOST_KEY SIZE SHA256: prints the path of a checked copy.
ks_take() {
	ks_enter_new && printf '%s\n' "$4" >key && printf 'seed %s\n' "$5" >known || return
	ssh -nT -F /dev/null -i key -l "$1" -p "$3" -c aes128-gcm@openssh.com,aes128-ctr -o BatchMode=yes \
		-o IdentitiesOnly=yes -o IdentityAgent=none -o HostKeyAlias=seed -o StrictHostKeyChecking=yes \
		-o UserKnownHostsFile=known -o GlobalKnownHostsFile=/dev/null -o ConnectTimeout=5 \
		-o ServerAliveInterval=10 -- "$2" | head -c "$6" >file || return
	ks_text=$(ks_quickly sha256 file)
	[ "${ks_text%% *}" = "$7" ] && mv file "$PWD.file" && echo "$PWD.file"
}
