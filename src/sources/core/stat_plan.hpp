#pragma once

#include <vector>

#include "events/resolver.hpp"
#include "sources/core/target.hpp"

namespace bytelane {

struct CoreRequest {
  Target target{Scope::machine};
  std::vector<EventGroup> groups;       // empty = the default events of every level
  std::vector<Definition> definitions;  // from the user's event files
  bool with_levels = true;              // false = no default events, for a run of metrics alone
  int detail = 0;                       // how often perf's -d was given
  bool offers_usage = false;            // the events of usage_events.hpp
  bool has_command = false;             // those events need a command to measure
};

// With no events, what the machine has at each level from time and faults down to the last cache.
// Throws Error for an unknown event or CPU.
[[nodiscard]] Plan plan_stat(const Resolver& resolver, const Target& target,
                             const std::vector<EventGroup>& groups);

// The same, into a plan that has no counters yet.
void add_stat_rows(Plan& plan, const Resolver& resolver, const CoreRequest& request);
// Call after adding rows. Groups the top-down events, as the kernel demands, and the software
// events, to save read() calls.
void arrange_groups(Plan& plan, const Machine& machine, const Target& target);

// Software events never compete for a counter, so those of a CPU can be one group and one read().
void share_software_groups(Plan& plan);

// IPC and miss rates, for the rows whose names are perf's generic ones.
void add_known_ratios(Plan& plan);

}  // namespace bytelane
