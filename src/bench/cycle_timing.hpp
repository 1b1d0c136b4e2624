#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/plan.hpp"
#include "bytelane/cycles.hpp"

namespace bytelane {

// The sum from 1 to `terms`, timed by a CycleCounter. Counts are medians, in `unit`.
struct CycleTiming {
  std::uint32_t terms = 0;
  std::uint32_t sum = 0;
  CycleSource source = CycleSource::monotonic_clock;
  CycleUnit unit = CycleUnit::nanoseconds;
  unsigned resolution = 1;
  bool user_space_only = false;
  std::optional<double> count;  // with `read_cost` taken off; none if the source is too coarse
  std::optional<double> spread;
  double read_cost = 0;         // what an empty interval counts, on average
  double read_nanoseconds = 0;  // half of a start and a stop, by the clock
  std::size_t samples = 0;
  std::size_t refused = 0;
  std::vector<Finding> findings;
};

// Throws Error if every interval is refused.
[[nodiscard]] CycleTiming time_sum(Kernel& kernel, CycleMode mode);

}  // namespace bytelane
