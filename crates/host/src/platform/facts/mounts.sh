# shellcheck shell=sh disable=SC2154
# The caller sets $mounted to a pattern for the lines of /proc/mounts that it wants.
want '/sys/block/*/dm/name'
section links
if [ -d /dev/disk ]; then stat -c %N /dev/disk/by-*/*; fi
section mounts
table=$(grep -E "$mounted" /proc/mounts)
printf '%s\n' "$table"
section usage
printf '%s\n' "$table" | {
    set --
    while read -r _ path _; do
        case $path in *\\*) path=$(printf %b "$path") ;; esac
        set -- "$@" "$path"
    done
    limited stat -f -c '%S %b %a %c %d %n' "$@"
    if [ $? -gt 123 ]; then section late && echo yes; fi
}
