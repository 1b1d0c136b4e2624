# shellcheck shell=dash
# Rig C: two Cortex-A53 cores.
capture doctor_closed bytelane doctor --json
on_each_cpu bare_before arm_probe bare
capture cycles_before bytelane bench cycles --json
capture direct_before bytelane bench cycles --direct
capture cycles_without_rights as_nobody bytelane bench cycles --json

set_kernel perf_user_access 1
capture doctor bytelane doctor --json
capture cycles_mapped bytelane bench cycles --json
capture resources arm_probe resources
capture_default_intervals

toggle_user_access() {
  for access in 0 1 0 1 0; do
    set_kernel perf_user_access $access
    sleep 0.1
  done
}
capture toggled watch_during toggle_user_access
