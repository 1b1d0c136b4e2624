#pragma once

#include <span>

#include "base/errors.hpp"
#include "system/machine.hpp"

namespace bytelane {

// A PMU driver of the kernel, and the names by which it can be turned off.
struct Driver {
  std::string_view vendor;
  std::string_view module;  // empty = always built in
  std::string_view pmu_prefixes;
  std::string_view initcalls;
  std::string_view cpu_features;  // by name and by bit, as clearcpuid= takes them
  std::string_view modular_since;
};

[[nodiscard]] std::optional<Driver> driver_for(const Machine& machine,
                                               std::span<const Driver> drivers);
// Adds the boot options that turn it off.
void add_command_line_options(std::vector<Reason>& reasons, const Machine& machine,
                              const Driver& driver);
[[nodiscard]] std::optional<Reason> perf_is_absent(const Machine& machine);

}  // namespace bytelane
