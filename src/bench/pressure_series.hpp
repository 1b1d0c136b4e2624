#pragma once

#include <optional>
#include <vector>

#include "bench/results.hpp"

// How many pairs of runs `pressure` makes, and what they prove.
namespace bytelane {

struct PairBudget {
  int least_pairs = 2;
  std::optional<double> max_seconds;  // without it, no more than the least
};

// One pair's time beside the hog over its time beside the control.
struct PairSlowdown {
  double command = 1;
  double victim = 1;  // a built-in loop that is known to be memory-bound
};

class PressureSeries {
 public:
  explicit PressureSeries(const PairBudget& budget) : budget_(budget) {}

  // `next_end_seconds` is when another pair would end, on the budget's clock.
  void add(const PairSlowdown& pair, double next_end_seconds);
  [[nodiscard]] bool is_done() const { return is_done_; }
  // Whether the series could stop early on its results, which needs wider confidence intervals.
  [[nodiscard]] bool is_sequential() const { return is_sequential_; }
  // These need two pairs.
  [[nodiscard]] RatioEstimate command() const { return estimate(command_ratios_); }
  [[nodiscard]] RatioEstimate victim() const { return estimate(victim_ratios_); }

 private:
  [[nodiscard]] RatioEstimate estimate(const std::vector<double>& ratios) const;

  PairBudget budget_;
  std::vector<double> command_ratios_;
  std::vector<double> victim_ratios_;
  bool is_done_ = false;
  bool is_sequential_ = false;
};

// `caveats` are doubts that the command did its work, or that the hog was large enough.
[[nodiscard]] PressureVerdict judge_pressure(const RatioEstimate& command,
                                             const RatioEstimate& victim,
                                             const std::vector<Finding>& caveats = {});

}  // namespace bytelane
