#pragma once

#include <memory>

#include "analysis/saved_run.hpp"
#include "formats/perf_stat.hpp"

namespace bytelane {

// `length` is for output that does not say how long the run was.
[[nodiscard]] std::unique_ptr<SavedRun> import_perf_stat(PerfOutput output,
                                                         std::optional<Nanoseconds> length);

}  // namespace bytelane
