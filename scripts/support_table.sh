#!/bin/bash
# Usage: scripts/support_table.sh [PROGRAM]
# Rewrites the table of memory controllers in docs/hardware.md from the program's own list.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

install_missing jq
rows=$("${1:-build/release/bytelane}" list --controllers --json |
  jq -r '.controllers[] | "| \(.name) | `\(.pmu)` | \(.shows) | \(.checked) | \(.unverified // "") |"')
page=$(rows=$rows awk '
  in_table && /^\|/ { next }
  { in_table = 0; print }
  /^\| Controller \|/ { print "|---|---|---|---|---|"; print ENVIRON["rows"]; in_table = 1 }
' docs/hardware.md)
echo "$page" >docs/hardware.md
