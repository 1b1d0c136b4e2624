#pragma once

#include "cli/command.hpp"
#include "session/measurement.hpp"

// Whose events are counted.
namespace bytelane::cli {

inline constexpr Flag all_cpus_option{"-a,--all-cpus", "Count the whole machine"};
inline constexpr ListOption cpus_option{"-C,--cpu", "CPUS", "Count these CPUs, such as 0-3,8"};
inline constexpr ListOption pids_option{"-p,--pid", "PIDS",
                                        "Count running processes, with all their threads"};
inline constexpr ListOption tids_option{"-t,--tid", "TIDS", "Count running threads"};
inline constexpr TextOption cgroup_option{"-G,--cgroup", "CGROUP", "Count a cgroup"};

// As in perf: with no target and no command, the whole machine.
[[nodiscard]] std::pair<Scope, std::string> subject_of(const Arguments& arguments);
// Sets the measurement's processes, threads or cgroup. Throws Error if one does not exist.
void aim(Measurement& measurement, const Arguments& arguments, const Machine& machine);

}  // namespace bytelane::cli
