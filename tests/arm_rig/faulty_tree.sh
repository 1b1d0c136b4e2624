# shellcheck shell=dash
# A Cortex-A7 whose device tree has no PMU node, or one without an interrupt.
capture doctor bytelane doctor --json
capture stat bytelane stat --json -e task-clock,cycles,armv7_cortex_a7/inst_retired/ -- true
capture long arm_probe watch default 1 1500
insmod /bytelane_pmu.ko
capture direct arm_probe watch direct 3 5
