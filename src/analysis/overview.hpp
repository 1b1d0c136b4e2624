#pragma once

#include "analysis/episodes.hpp"
#include "analysis/gauges.hpp"

namespace bytelane {

// A run of any length in a bounded number of steps, which keep each gauge's peak and its gaps.
// Intervals that are alike share a step, so a short burst or a failure keeps its exact time.
class Overview {
 public:
  struct Level {
    double amount = 0;   // value times seconds
    double seconds = 0;  // for which there was a value
    double peak = 0;
    std::optional<double> peak_share;  // of the limit
    std::optional<double> limit;       // the lowest
    Status status = Status::unknown;   // the gravest
    bool has_gap = false;
    bool is_lost = false;           // which counts as down
    bool includes_headers = false;  // in its share

    [[nodiscard]] std::optional<double> mean() const {
      return seconds > 0 ? std::optional(amount / seconds) : std::nullopt;
    }
  };
  struct Step {
    Span span;
    std::vector<Level> levels;  // one for each gauge
    std::size_t intervals = 1;
    double contrast = 0;  // with the step before
  };

  void add(const Frame& frame);
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] bool has_merged_steps() const { return intervals_ > steps_.size(); }

 private:
  void merge_most_alike();
  void set_contrast(std::size_t step);

  std::vector<Step> steps_;
  std::vector<double> highest_;  // of each gauge's values, without their signs
  std::size_t intervals_ = 0;
};

}  // namespace bytelane
