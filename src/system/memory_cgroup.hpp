#pragma once

#include "system/machine.hpp"

namespace bytelane {

// The cgroup that accounts for a process's memory.
struct MemoryCgroup {
  std::string path;  // "/system.slice/redis.service"
  bool is_version_1 = false;
};

[[nodiscard]] std::optional<MemoryCgroup> parse_memory_cgroup(std::string_view memberships);
// `process` is an id, or "self".
[[nodiscard]] std::optional<MemoryCgroup> memory_cgroup_of(const Machine& machine,
                                                           std::string_view process);
// The one with that path in the memory controller's hierarchy, if there is one.
[[nodiscard]] std::optional<MemoryCgroup> memory_cgroup_at(const Machine& machine,
                                                           std::string path);
// The cgroup and all above it, whose limits apply to it too.
[[nodiscard]] std::vector<MemoryCgroup> with_ancestors(MemoryCgroup cgroup);

// Empty if it cannot be read.
[[nodiscard]] std::string cgroup_file(const Machine& machine, const MemoryCgroup& cgroup,
                                      std::string_view name);
// From such a file's lines, like "oom_kill 2"; zero without that line.
[[nodiscard]] std::uint64_t cgroup_count(std::string_view text, std::string_view key);
// Its own; none if it has no limit.
[[nodiscard]] std::optional<std::uint64_t> memory_limit_bytes(const Machine& machine,
                                                              const MemoryCgroup& cgroup);

}  // namespace bytelane
