#pragma once

#include <vector>

#include "analysis/link_rows.hpp"
#include "analysis/plan.hpp"

namespace bytelane {

// What a reader must know about a summary's rows: what is missing, and what is estimated.
[[nodiscard]] std::vector<Finding> link_notes(const Plan& plan, const std::vector<LinkRow>& rows);

}  // namespace bytelane
