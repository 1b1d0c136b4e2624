#pragma once

#include "analysis/episodes.hpp"
#include "analysis/gauges.hpp"

namespace bytelane {

// A run of any length in about a thousand steps, which keep each gauge's peak and its gaps.
class Overview {
 public:
  struct Level {
    double amount = 0;   // value times seconds
    double seconds = 0;  // for which there was a value
    double peak = 0;
    bool has_gap = false;

    [[nodiscard]] std::optional<double> mean() const {
      return seconds > 0 ? std::optional(amount / seconds) : std::nullopt;
    }
  };
  struct Step {
    Span span;
    std::vector<Level> levels;  // one for each gauge
  };

  void add(const Frame& frame);
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] std::size_t intervals_per_step() const { return intervals_per_step_; }

 private:
  void halve();

  std::vector<Step> steps_;
  std::size_t intervals_per_step_ = 1;
  std::size_t intervals_ = 0;
};

}  // namespace bytelane
