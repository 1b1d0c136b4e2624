#pragma once

#include <optional>
#include <vector>

#include "base/errors.hpp"
#include "system/machine.hpp"

// What an Arm board's device tree gets wrong about its core PMU, and the edit that fixes it.
namespace bytelane {

// For a machine without a core PMU. Empty where there is no device tree.
[[nodiscard]] std::vector<Reason> why_no_pmu_node_works(const Machine& machine);

// These two are for a machine that has one.
[[nodiscard]] std::optional<Reason> pmu_without_interrupt(const Machine& machine);
[[nodiscard]] std::optional<Reason> cpus_without_pmu(const Machine& machine);

}  // namespace bytelane
