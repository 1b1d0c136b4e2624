#pragma once

#include <vector>

#include "cli/command.hpp"
#include "collect/sampling.hpp"
#include "events/resolver.hpp"

// Options that several commands take, each beside the function that reads it.
namespace bytelane::cli {

[[nodiscard]] Option sysroot_option();
[[nodiscard]] Machine machine_of(const Arguments& arguments, const Environment& environment);

[[nodiscard]] Option event_file_option();
[[nodiscard]] Resolver resolver_of(const Arguments& arguments, const Machine& machine);

// Includes --dry-run and --sysroot.
[[nodiscard]] std::vector<Option> sampling_options();
// `defaults` hold for a run without a command.
[[nodiscard]] Schedule schedule_of(const Arguments& arguments, const Schedule& defaults);

}  // namespace bytelane::cli
