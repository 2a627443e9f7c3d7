# shellcheck shell=sh
want /proc/self/status
section account
name=${LOGNAME:-${USER:-$(id -un)}}
getent passwd "$name" || grep "^$name:" /etc/passwd
