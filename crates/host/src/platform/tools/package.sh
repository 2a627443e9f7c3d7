# shellcheck shell=sh
# Prints the host's package manager, then those of the arguments that name an installed package.
if [ -e /etc/debian_version ] && command -v apt-get >/dev/null; then
    echo apt
    # shellcheck disable=SC2016
    dpkg-query -W -f '${db:Status-Status} ${Package}\n' -- "$@"
elif command -v pacman >/dev/null; then
    echo pacman
elif [ -e /etc/apk/world ]; then
    echo apk
else
    for manager in dnf zypper yum unknown; do
        if command -v $manager >/dev/null; then break; fi
    done
    echo "$manager"
    rpm -q --qf 'installed %{NAME}\n' -- "$@"
fi
