#!/bin/bash
# Usage: benchmarks/pressure_verdicts.sh [RUNS]
# Runs `pressure` on three programs whose nature is known. Fails if a verdict is ever wrong.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

runs=${1:-10}
install_missing "${build_packages[@]}" "${test_packages[@]}" "${benchmark_packages[@]}"
cmake --preset release -DBYTELANE_TESTS=ON >/dev/null
cmake --build --preset release --target bytelane_program workload >/dev/null
wrong=0

# Usage: try RIGHT_VERDICT WORKLOAD_ARGUMENT...
try() {
  local results
  results=$(for ((run = 0; run < runs; ++run)); do
    build/release/bytelane pressure --json -o - -- build/release/tests/workload "${@:2}"
  done)
  jq -rs --arg name "$2" 'def short: . * 100 | round / 100;
    "\($name): " + (group_by(.verdict) | map("\(length) \(.[0].verdict)") | join(", ")) +
    "; slowdown \(map(.slowdown) | "\(min | short) to \(max | short)")"' <<<"$results"
  jq -es --arg right "$1" 'all(.verdict | . == $right or . == "inconclusive")' <<<"$results" >/dev/null || wrong=1
}

try memory-sensitive sum 20
try memory-sensitive chase 2000000
try insensitive arithmetic 150000000
exit $wrong
