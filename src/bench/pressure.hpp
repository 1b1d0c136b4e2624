#pragma once

#include <string>
#include <vector>

#include "bench/bench.hpp"
#include "bench/pressure_result.hpp"
#include "system/signal_scope.hpp"

namespace bytelane {

// Runs the command once to warm up, then `pairs` times each beside a memory hog and beside a
// control that stays in L1. Throws CommandError if a run fails.
[[nodiscard]] PressureResult measure_pressure(Kernel& kernel, Bench& bench,
                                              const SignalScope& signals,
                                              const std::vector<std::string>& command, int pairs);

// `victim` is the slowdown of a built-in loop that is known to be memory-bound.
[[nodiscard]] PressureVerdict judge_pressure(const RatioEstimate& command,
                                             const RatioEstimate& victim);

}  // namespace bytelane
