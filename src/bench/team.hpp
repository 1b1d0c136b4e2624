#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace bytelane {

struct Timing {
  double seconds = 0;    // from the first thread's start to the last one's end
  double cpu_share = 1;  // the least share of its wall time that a thread spent on its CPU
  std::vector<double> cpu_shares;  // each thread's
};

// Asked now and then, by any thread, during a long set-up. Once true it stays so, and what was
// being set up must not be used.
using StopCheck = std::function<bool()>;
inline bool never_stop() { return false; }

[[nodiscard]] double clock_seconds();

// Runs work(i) on a thread pinned to cpus[i], all starting together.
// What one throws is rethrown once all have ended.
Timing run_on_cpus(const std::vector<int>& cpus, const std::function<void(std::size_t)>& work);

}  // namespace bytelane
