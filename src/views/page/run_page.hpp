#pragma once

#include "analysis/overview.hpp"
#include "analysis/saved_run.hpp"

namespace bytelane {

// The HTML page of `report`.
[[nodiscard]] std::string run_page(const Plan& plan, const RunInfo& info, const Overview& overview,
                                   const Frame& summary);

}  // namespace bytelane
