# shellcheck shell=dash
# Rig B, and rig C with one CPU: QEMU counts instructions.
capture exact arm_probe exact 1000000
for turns in 0000000 1000000; do
  capture stat_$turns bytelane stat --json -e instructions:u -- arm_probe loop $turns
  capture perf_$turns perf stat -x, -e instructions:u arm_probe loop $turns
done
pmu=$(cd /sys/bus/event_source/devices && echo armv*)
event=$pmu/inst_retired/u
capture multiplexed bytelane stat --json \
  -e "$event,$event,$event,$event,$event,$event,$event,$event" -- arm_probe loop 200000000

if [ "$(uname -m)" = aarch64 ]; then
  set_kernel perf_user_access 1
  capture exact_mapped arm_probe exact 1000000
  capture costs arm_probe costs default
else
  insmod /bytelane_pmu.ko
  capture costs arm_probe costs direct
fi
