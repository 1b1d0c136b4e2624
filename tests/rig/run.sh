#!/bin/bash
# Usage: run.sh CACHE_DIR RESULT_DIR PROGRAM...
#
# Prepares the rig and runs guest.sh in it. Where the rig cannot be had, exits 77 and leaves the
# reason in RESULT_DIR/skipped, unless BYTELANE_REQUIRE_RIG is set.
set -euo pipefail
rig=$(dirname "$(realpath "$0")")
cache=$1 results=$2
shift 2

rm -rf "$results"
mkdir -p "$results"
status=0
"$rig/prepare.sh" "$cache" 2>"$results/prepare.log" || status=$?
cat "$results/prepare.log" >&2
if [[ $status == 77 && -z ${BYTELANE_REQUIRE_RIG:-} ]]; then
  tail -n 1 "$results/prepare.log" >"$results/skipped"
  exit 77
fi
[[ $status == 0 ]] || exit 1
"$rig/boot.sh" "$cache" "$rig/guest.sh" "$results" "$@"
