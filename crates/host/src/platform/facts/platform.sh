# shellcheck shell=sh
want /proc/sys/kernel/ostype /proc/sys/kernel/osrelease /proc/sys/kernel/version
want /proc/sys/kernel/hostname /etc/machine-id
section machine
uname -m
section bits
getconf LONG_BIT
section names
read -r name </proc/sys/kernel/hostname || name=$(uname -n)
if has getent; then
    found=$(limited getent ahosts "$name") && limited getent hosts "${found%% *}"
else
    printf '. '
    limited hostname -f
fi
