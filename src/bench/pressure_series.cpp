#include "bench/pressure_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace bytelane {
namespace {

constexpr double least_slowdown = 1.05;
constexpr double least_victim_slowdown = 1.10;

// The bounds are rounded outwards, so that the words claim no more than the interval.
PressureVerdict undecided_within(const RatioEstimate& command) {
  std::string reason = fmt::format("beside this hog, a slowdown above {:.0f}% is ruled out",
                                   std::ceil((command.high - 1) * 100));
  if (command.low >= 1.01)
    reason += fmt::format(", and so is one below {:.0f}%", std::floor((command.low - 1) * 100));
  return {Sensitivity::inconclusive, reason + "; more --runs or --max-time narrow the interval",
          command.high};
}

}  // namespace

void PressureSeries::add(const PairSlowdown& pair, double next_end_seconds) {
  command_ratios_.push_back(pair.command);
  victim_ratios_.push_back(pair.victim);
  if (std::cmp_less(command_ratios_.size(), budget_.least_pairs)) return;
  is_done_ = !budget_.max_seconds || next_end_seconds > *budget_.max_seconds;
  if (is_done_ || command_ratios_.size() < least_sequential_ratios) return;
  is_sequential_ = true;
  is_done_ = judge_pressure(command(), victim()).sensitivity != Sensitivity::inconclusive;
}

RatioEstimate PressureSeries::estimate(const std::vector<double>& ratios) const {
  return is_sequential_ ? estimate_ratio_sequentially(ratios) : estimate_ratio(ratios);
}

PressureVerdict judge_pressure(const RatioEstimate& command, const RatioEstimate& victim,
                               const std::vector<Finding>& caveats) {
  if (victim.low < least_victim_slowdown) {
    return {Sensitivity::inconclusive,
            "the hog does not clearly slow even a streaming loop on this machine, so it rules out "
            "nothing about the command; try again on a quieter machine, or with more cores"};
  }
  if (command.low > least_slowdown) {
    return {Sensitivity::memory_sensitive,
            "it slows down when other cores compete for the shared cache and DRAM; this test "
            "cannot tell those two apart"};
  }
  // "No effect" is only as good as the work that ran and the hog that ran beside it.
  if (!caveats.empty()) {
    return {Sensitivity::inconclusive,
            fmt::format("no clear slowdown showed, but {}: {}", caveats.front().where,
                        caveats.front().evidence)};
  }
  // A weak hog must clear a lower bar, or a program half as sensitive as the victim would pass.
  if (command.high < std::min(least_slowdown, 1 + ((victim.ratio - 1) / 4))) {
    return {Sensitivity::insensitive, "competition for the shared cache and DRAM does not slow it",
            command.high};
  }
  return undecided_within(command);
}

}  // namespace bytelane
