#pragma once

#include "profile/evidence/evidence.hpp"
#include "profile/report/report.hpp"

namespace bytelane::profile {

inline constexpr double memory_bound_share = 0.2;
inline constexpr std::uint64_t least_samples = 40;

// Sets the memory share with its interval, and the verdict or the reason why there is none.
void judge(const Evidence& evidence, Report& report);

}  // namespace bytelane::profile
