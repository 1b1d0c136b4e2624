#pragma once

#include <optional>
#include <vector>

#include "base/errors.hpp"
#include "system/machine.hpp"

// Why the kernel offers no PMU, from its files alone. Root cause first; empty if it offers one.
namespace bytelane {

[[nodiscard]] std::vector<Reason> why_no_core_pmu(const Machine& machine);
[[nodiscard]] std::vector<Reason> why_no_memory_controllers(const Machine& machine);

[[nodiscard]] inline bool is_armv7(const CpuIdentity& cpu) {
  return cpu.vendor == arm_vendor && !cpu.is_arm64;
}

// Why the library reads no counter register here, whatever the kernel offers.
[[nodiscard]] std::optional<Reason> why_registers_are_unsafe(const Machine& machine);

// Some hypervisors offer a PMU that opens and then stands still.
[[nodiscard]] inline Reason cycles_stand_still() {
  return {"the cycle counter opens but stays at zero",
          "the hypervisor or the firmware keeps the PMU off"};
}

}  // namespace bytelane
