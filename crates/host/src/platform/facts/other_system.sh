# shellcheck shell=sh disable=SC2154
# On macOS and the BSDs, this stands for all subjects.
if [ "$ks_other" ]; then
    section uname
    uname -snrm
    section product
    sw_vers -productVersion
    section date
    date '+%s %z %Z'
    section account
    printf '%s:x:%s:%s::%s:%s' "$(id -un)" "$(id -u)" "$(id -g)" "$HOME" "$SHELL"
    want /etc/resolv.conf
else
    linux_subjects
fi
