# shellcheck shell=dash
# The kernel's Cortex-A9 driver. QEMU's A9 counts nothing, so this shows only what opens.
capture list bytelane list --json armv7_cortex_a9/
capture list_hw bytelane list --json hw
capture kernel_events sh -c 'cd /sys/bus/event_source/devices/armv7_cortex_a9/events; grep . *'
capture user_only bytelane stat --json -e task-clock,cycles:u -- true
set_kernel perf_event_paranoid 2
capture without_rights as_nobody bytelane stat --json -e task-clock,cycles -- true
