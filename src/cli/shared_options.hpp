#pragma once

#include <vector>

#include "cli/command.hpp"
#include "collect/sampling.hpp"
#include "events/resolver.hpp"

// Options that several commands take, each beside the function that reads it.
namespace bytelane::cli {

[[nodiscard]] Option sysroot_option();
[[nodiscard]] Machine machine_of(const Arguments& arguments, const Environment& environment);

// The groups of all the lists that -e was given.
[[nodiscard]] std::vector<EventGroup> event_groups_in(const std::vector<std::string>& lists);

[[nodiscard]] Option event_file_option();
[[nodiscard]] Resolver resolver_of(const Arguments& arguments, const Machine& machine);

[[nodiscard]] std::vector<Option> timing_options();
// Those, --dry-run and --sysroot.
[[nodiscard]] std::vector<Option> sampling_options();
// `defaults` hold for a run without a command.
[[nodiscard]] Schedule schedule_of(const Arguments& arguments, const Schedule& defaults);

[[nodiscard]] Option threshold_option();
// That and --fail-on.
[[nodiscard]] std::vector<Option> verdict_options();
[[nodiscard]] Thresholds thresholds_of(const Arguments& arguments, const Thresholds& defaults = {});

}  // namespace bytelane::cli
