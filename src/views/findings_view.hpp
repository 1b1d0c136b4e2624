#pragma once

#include <string>
#include <vector>

#include "analysis/finding.hpp"
#include "views/style.hpp"

namespace bytelane {

// After a blank line; empty for no findings.
[[nodiscard]] std::string findings_text(const Style& style, const std::vector<Finding>& findings);

}  // namespace bytelane
