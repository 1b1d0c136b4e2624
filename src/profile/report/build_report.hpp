#pragma once

#include <string>

#include "profile/evidence/evidence.hpp"
#include "profile/report/report.hpp"

namespace bytelane::profile {

// Turns addresses into names, gives the verdict, and finds the fixes. No data is blamed in a
// program that is not memory-bound, or where the samples are too few.
[[nodiscard]] Report build_report(const Evidence& evidence, std::string subject);

}  // namespace bytelane::profile
