#!/bin/bash
# Usage: tests/page/run.sh BUILD_FOLDER [NODE_TEST_OPTIONS...]
# Drives the HTML pages in headless Chromium. Screenshots are left in BUILD_FOLDER/page-results.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
BYTELANE_BUILD=$(realpath "$1")
export BYTELANE_BUILD
shift

skip() { echo "skipped: $1" && exit 77; }
command -v chromium >/dev/null || skip "chromium is not installed"
[[ -d $root/node_modules/playwright-core ]] || skip "Playwright is not installed; run npm ci"
rm -rf "$BYTELANE_BUILD/page-results"
mkdir "$BYTELANE_BUILD/page-results"
node --test "$@" "$root/tests/page/pages_test.js"
