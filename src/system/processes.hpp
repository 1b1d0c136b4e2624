#pragma once

#include <string>
#include <vector>

#include "system/machine.hpp"

namespace bytelane {

// Every thread of the processes, sorted, each once.
[[nodiscard]] std::vector<int> threads_of(const Machine& machine,
                                          const std::vector<int>& processes);
// False once it has exited, even if its parent has not collected it.
[[nodiscard]] bool is_running(const Machine& machine, int process);
// The directory of a cgroup, given by its path or by its name below the hierarchy that perf uses.
[[nodiscard]] std::string cgroup_directory(const Machine& machine, const std::string& name);
// The path of such a directory within its hierarchy, like "/system.slice".
[[nodiscard]] std::string cgroup_path(const Machine& machine, const std::string& directory);

}  // namespace bytelane
