#pragma once

#include "analysis/finding.hpp"
#include "system/memory_cgroup.hpp"

// The signs that a cgroup is short of memory.
namespace bytelane {

// The time in which some of its tasks waited for memory to be reclaimed or read back (PSI).
struct MemoryStall {
  double share_of_10_seconds = 0;
  double total_seconds = 0;
};

// None in version 1, and where the kernel has no PSI.
[[nodiscard]] std::optional<MemoryStall> stall_of(const Machine& machine,
                                                  const MemoryCgroup& cgroup);

// Sees whether a cgroup, or one above it, runs into its memory limit.
class LimitWatch {
 public:
  // The machine must outlive it.
  LimitWatch(const Machine& machine, const MemoryCgroup& cgroup);
  // On the time since it was made.
  [[nodiscard]] std::optional<Finding> finding() const;

 private:
  struct Level {
    MemoryCgroup cgroup;
    std::uint64_t limit_bytes = 0;
    std::uint64_t hits = 0;
    std::uint64_t kills = 0;
    double stalled_seconds = 0;
  };
  [[nodiscard]] std::optional<Level> read_level(const MemoryCgroup& cgroup) const;

  const Machine* machine_;
  std::vector<Level> limited_;
};

}  // namespace bytelane
