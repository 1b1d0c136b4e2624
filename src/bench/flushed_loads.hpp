#pragma once

#include <cstddef>
#include <vector>

namespace bytelane {

// For 40 ms, fetches one line from DRAM again and again, and returns how many seconds each turn
// took. A turn that meets a refresh of the line's rank waits for it.
[[nodiscard]] std::vector<double> time_flushed_loads(const std::byte* line);

}  // namespace bytelane
