# shellcheck shell=sh disable=SC2154
for file in "$fact_path"/*.fact; do
    [ -f "$file" ] || continue
    name=${file##*/}
    section "local ${name%.fact}"
    if [ -x "$file" ]; then
        "$file" || section "failed ${name%.fact}"
    else
        cat "$file" || section "failed ${name%.fact}"
    fi
done
