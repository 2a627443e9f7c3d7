# shellcheck shell=sh disable=SC2154
# Makes one HTTP request, writes the body to $out and prints the headers. The caller sets $tool,
# and writes that tool's settings to $d/settings so that no secret is in a process list.
case $tool in
curl)
    curl -q --config "$d/settings" --dump-header - --output "$out" 2>"$d/log" || {
        status=$?
        # Only the verbose log says why a connection failed. It also has the headers, which may be secret.
        sed -n '/^curl: /p; s/^\* .*onnect .*fail.*: //p' "$d/log" >&2
        # Playbooks look for Python's words.
        case $status in
        6) echo Name or service not known ;;
        28) echo timed out ;;
        60) echo CERTIFICATE_VERIFY_FAILED ;;
        esac >&2
        false
    }
    ;;
wget)
    LC_ALL=C wget --config="$d/settings" --input-file="$d/url" --output-document="$out" "$@" 2>"$d/log"
    status=$?
    sed -n 's/^  //p' "$d/log"
    grep -v '^  ' "$d/log" >&2
    # These stand for an HTTP status, which the caller judges.
    [ $status = 0 ] || [ $status = 6 ] || [ $status = 8 ]
    ;;
esac
