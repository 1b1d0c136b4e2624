#pragma once

#include "cli/command.hpp"
#include "gpu/gpu_set.hpp"

namespace bytelane::cli {

[[nodiscard]] std::vector<Option> link_options();
// Those and --source.
[[nodiscard]] std::vector<Option> gpu_options();
[[nodiscard]] LinkAssumptions link_assumptions_of(const Arguments& arguments);
[[nodiscard]] GpuRequest gpu_request_of(const Arguments& arguments, const Environment& environment,
                                        Nanoseconds interval);

}  // namespace bytelane::cli
