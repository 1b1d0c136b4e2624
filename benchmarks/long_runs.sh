#!/bin/bash
# Usage: benchmarks/long_runs.sh
# The cost of reporting a tenth of a day and a day, the day's page in a browser, and serve's memory over 10,000 scrapes.
# Needs the build of ./test.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

install_missing time chromium
install_node_tools
build=build/release
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
cmake --build $build --target long_recording >/dev/null

for seconds in 8640 86400; do
  $build/long_recording "$work/run" $seconds
  /usr/bin/time -f "$seconds samples: %e s (%U s of CPU), %M KiB" \
    $build/bytelane report "$work/run" --html "$work/page.html" >/dev/null
  echo "  recording $(stat -c %s "$work/run") bytes, page $(stat -c %s "$work/page.html") bytes," \
    "$(grep -oP '"name":"GPU \d+ link[^}]*"peaks":[^]]*,20,' "$work/page.html" | wc -l) of 144 links' spikes kept"
done
BYTELANE_BUILD=$build node benchmarks/page_load.js "$work/page.html"

LD_LIBRARY_PATH=$build/tests/fake_nvml FAKE_NVML='{"machine": "h100", "traffic": [{"tx": 10e9}]}' \
  $build/bytelane serve --listen 127.0.0.1:0 --interval 0.1 2>"$work/log" &
sleep 2
url=$(sed -n 's/^Serving //p' "$work/log")
for thousand in {1..10}; do
  curl -sf --noproxy '*' "$url?[1-1000]" >/dev/null
  echo "after ${thousand}000 scrapes: $(awk '/VmRSS/ {print $2}' /proc/$!/status) KiB"
done
