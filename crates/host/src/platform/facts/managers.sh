# shellcheck shell=dash
want /proc/1/comm
exist /run/systemd/system /sbin/openrc /etc/init.d /run/ostree-booted
exist /usr/bin/apt-get /usr/bin/dnf /usr/bin/yum /usr/bin/zypper /usr/bin/pacman /sbin/apk /usr/bin/emerge
section dnf5
if [ /usr/bin/dnf -ef /usr/bin/dnf5 ]; then echo yes; fi
