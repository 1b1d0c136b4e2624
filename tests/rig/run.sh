#!/bin/bash
# Usage: run.sh CACHE_DIR RESULT_DIR PROGRAM...
#
# Prepares the rig and runs guest.sh in it. Exits 77 where the rig cannot be had.
set -euo pipefail
rig=$(dirname "$(realpath "$0")")
cache=$1 results=$2
shift 2

rm -rf "$results"
"$rig/prepare_or_skip.sh" "$results" "$cache"
"$rig/boot.sh" "$cache" "$rig/guest.sh" "$results" "$@"
