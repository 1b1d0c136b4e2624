#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "profile/evidence/object_table.hpp"

namespace bytelane::profile {

// Identifies a cache line, in the same way for every process that shares its memory.
struct LineId {
  std::uint64_t owner = 0;  // a process, or a shared file
  std::uint64_t line = 0;
  auto operator<=>(const LineId&) const = default;
};

[[nodiscard]] LineId line_id_of(int process, const AddressSpace& space, std::uint64_t address);

struct LineUse {
  LineId line;
  int thread = 0;
  int cpu = 0;
  double time_seconds = 0;
  DataPlace place;
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;
  bool writes = false;
};

// Finds the lines that threads on different CPUs use at the same time while one of them writes.
// It keeps a bounded number of lines, and forgets those that only one thread has used.
class SharingDetector {
 public:
  void add(const LineUse& use, const CallStack& stack);

  // The fraction of a line's sampled uses that conflicted with another CPU's; 0 if it is not
  // shared.
  [[nodiscard]] double conflict_fraction(const LineId& line) const;
  // `waits` is the time that was spent waiting for each line, in any unit.
  [[nodiscard]] std::vector<SharedLine> describe(const std::map<LineId, double>& waits,
                                                 double share_per_unit = 1) const;

 private:
  struct User {
    LineUser user;
    std::uint64_t byte_mask = 0;
    int cpu = 0;
    double last_seconds = 0;
    std::uint64_t uses = 0;
  };
  struct Line {
    std::vector<User> users;
    std::uint64_t uses = 0;
    std::uint64_t conflicts = 0;
    std::uint64_t overlapping_conflicts = 0;  // over the same bytes
    double last_seconds = 0;
  };

  void forget_private_lines(double now_seconds);

  std::map<LineId, Line> lines_;
  double last_forgetting_seconds_ = 0;
};

}  // namespace bytelane::profile
