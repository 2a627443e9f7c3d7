# shellcheck shell=sh disable=SC2154
# What every subject's script may use. The caller sets $mark, $seconds and $fact_path.

# Starts a named part of the reply.
section() { printf '\n%s%s\n' "$mark" "$1"; }

# Asks for files, by pattern. One grep reads them all at the end.
files=
want() { files="$files $*"; }

has() { command -v "$1" >/dev/null; }

# Reports those of the paths that exist.
exist() {
    section exist
    for path; do
        if [ -e "$path" ]; then printf '%s\n' "$path"; fi
    done
}

# For what can hang on a dead server.
limited() {
    if has timeout; then timeout -s KILL "$seconds" "$@"; else "$@"; fi
}

section environment
if [ "$ks_other" ]; then env -0; else cat /proc/self/environ; fi
export LC_ALL=C PATH="$PATH:/sbin:/usr/sbin:/usr/local/sbin"
