# shellcheck shell=sh
# Applies the files in "$@" in order. One that lacks a definition, a namespace or a webhook goes to
# the back of the line, for up to $seconds, since a later manifest or an operator may bring it.

deadline=$(($(date +%s) + ${seconds:?}))
while [ $# != 0 ]; do
    file=$1 retries=3
    shift
    until said=$(apply_file "$file" 2>&1 >/dev/null); do
        if [ "$(date +%s)" -ge "$deadline" ] || ! echo "$said" | grep -qE \
            'no matches for kind|could not find the requested resource|failed calling webhook|(namespaces|serviceaccount) "[^"]*" not found'; then
            printf 'cannot apply %s:\n%s\n' "${file##*/}" "$said" >&2
            exit 1
        fi
        if [ $retries = 0 ]; then
            set -- "$@" "$file"
            break
        fi
        # A definition that was just applied is served within a moment.
        retries=$((retries - 1))
        sleep 1
    done
done
