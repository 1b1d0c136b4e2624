#!/bin/bash
# Usage: benchmarks/beside_likwid.sh [PAIRS]
# `bench bandwidth` beside likwid-bench's best kernel of each kind, on 1 GB, taking turns.
# Both count the bytes that the program reads and writes. The ratio is the median of the pairs'.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$(realpath "$0")")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

pairs=${1:-7}
install_missing "${benchmark_packages[@]}"
./run --version
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Usage: likwid_rate KERNEL THREADS
# In GB/s. -W has each thread touch its own part first. Fails for instructions that this CPU lacks.
likwid_rate() {
  likwid-bench -t "$1" -W "N:1GB:$2" -i 20 2>/dev/null | awk '/^MByte\/s:/ { print $2 / 1000; found = 1 } END { exit !found }'
}

our_rate() {
  build/release/bytelane bench bandwidth --json --kernel "$1" --threads "$2" --size 1GB |
    jq '.results[0].bytes_per_second / 1e9'
}

# Usage: best_of FAMILY THREADS
# By the better of two runs each.
best_of() {
  local kernel rate
  for kernel in $(likwid-bench -a | awk -v family="^$1(_|\$)" '$1 ~ family { print $1 }'); do
    for _ in 1 2; do
      if rate=$(likwid_rate "$kernel" "$2"); then echo "$rate $kernel"; fi
    done
  done | sort -g | awk 'END { print $2 }'
}

printf '%-6s %7s  %-20s %8s %9s %6s  %s\n' kernel threads "likwid's best" GB/s bytelane ratio range
for threads in $(printf '%s\n' 1 "$(nproc)" | uniq); do
  for kind in read:load write:store_mem copy:copy_mem triad:stream_mem; do
    ours=${kind%:*}
    theirs=$(best_of "${kind#*:}" "$threads")
    for ((pair = 0; pair < pairs; ++pair)); do
      if ((pair % 2 == 0)); then their_rate=$(likwid_rate "$theirs" "$threads"); fi
      rate=$(our_rate "$ours" "$threads")
      if ((pair % 2 == 1)); then their_rate=$(likwid_rate "$theirs" "$threads"); fi
      echo "[$their_rate, $rate]"
    done >"$work/pairs"
    read -r -a figures < <(jq -rs 'def median: sort | .[length / 2 | floor];
      map(.[1] / .[0]) as $ratios
      | [(map(.[0]) | median), (map(.[1]) | median), ($ratios | median, min, max)] | @tsv' "$work/pairs")
    printf '%-6s %7d  %-20s %8.1f %9.1f %5.2fx  %.2f-%.2f\n' "$ours" "$threads" "$theirs" "${figures[@]}"
  done
done
