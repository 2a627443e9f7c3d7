# shellcheck shell=sh disable=SC2154,SC2086
# Reads every file that was asked for, with its path before each line.
section files
grep -asH '' /dev/null $files
section end
