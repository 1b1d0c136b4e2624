# shellcheck shell=dash
# Runs in every ARM guest, before its own script. arm_rig_test.cpp judges the captures.
set -e

# Usage: on_each_cpu NAME COMMAND...
on_each_cpu() (
  name=$1
  shift
  for cpu in $(seq 0 $(($(nproc) - 1))); do capture "${name}_$cpu" taskset $((1 << cpu)) "$@"; done
)

# Usage: watch_during COMMAND... Measures intervals from before it starts until after it ends.
watch_during() {
  arm_probe watch default 1000000 5 &
  sleep 0.5
  "$@" >&2
  sleep 0.5
  kill $!
  wait $!
}

perf_comes_and_goes() {
  # The third takes every counter.
  for event in cycles cycles:k cycles,r11,r11,r11,r11,r11,r11 cycles; do
    perf stat -a -e $event sleep 0.2
    sleep 0.1
  done
}

capture_default_intervals() {
  capture moving arm_probe watch default 300 5 moving
  capture beside_perf watch_during perf_comes_and_goes
  capture long arm_probe watch default 1 6500
  capture strangers arm_probe strangers
}
