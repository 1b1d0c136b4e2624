#!/bin/bash
# Usage: benchmarks/nvlink_tick.sh
# The CPU time of one tick for 8 GPUs of 18 links. It runs the whole program on the tests' scripted
# NVML, whose own time is in the figure, so ours is less. Needs the build of ./test.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
export LD_LIBRARY_PATH=build/release/tests/fake_nvml
export FAKE_NVML='{"machine": "h100", "traffic": [{"tx": 10e9, "rx": 10e9}]}'

cpu_seconds() {
  local TIMEFORMAT='%U + %S'
  { time build/release/bytelane nvlink --interval 10ms -o /dev/null "$@"; } 2>&1
}

for view in '--by gpu' '--by link' --json; do
  # shellcheck disable=SC2086
  long=$(cpu_seconds $view --duration 11) short=$(cpu_seconds $view --duration 1)
  awk "BEGIN { printf \"%-10s %.2f ms a tick\n\", \"$view\", ($long) - ($short) }"
done
