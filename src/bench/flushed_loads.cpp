#include "bench/flushed_loads.hpp"

#include "bench/cache_flush.hpp"
#include "bench/team.hpp"

namespace bytelane {

std::vector<double> time_flushed_loads(const std::byte* line) {
  constexpr double capture_seconds = 0.04;
  std::vector<double> turn_seconds(500'000);  // touched now, so that no turn faults
  std::size_t turns = 0;
  const double start = clock_seconds();
  for (double last = start; last - start < capture_seconds && turns < turn_seconds.size();) {
    flush_line(line);
    wait_for_memory();
    const std::byte loaded = *static_cast<const volatile std::byte*>(line);
    static_cast<void>(loaded);
    wait_for_memory();
    const double now = clock_seconds();
    turn_seconds[turns++] = now - last;
    last = now;
  }
  turn_seconds.resize(turns);
  return turn_seconds;
}

}  // namespace bytelane
