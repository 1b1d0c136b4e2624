#pragma once

#include "analysis/overview.hpp"
#include "views/json.hpp"

namespace bytelane {

// What a run's timeline and the picture of its machine are drawn from: `Run` in data/page/run.js.
// Null if there is nothing to draw.
[[nodiscard]] Json run_charts(const Overview& overview, const Frame& summary);

}  // namespace bytelane
