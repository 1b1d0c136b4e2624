#pragma once

#include <string>
#include <vector>

#include "analysis/finding.hpp"
#include "views/style.hpp"

namespace bytelane {

// Neighbours that share a fix lose it, except for the last of them.
[[nodiscard]] std::vector<Finding> with_each_fix_once(std::vector<Finding> findings);
// After a blank line; empty for no findings.
[[nodiscard]] std::string findings_text(const Style& style, const std::vector<Finding>& findings);

}  // namespace bytelane
