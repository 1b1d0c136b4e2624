#pragma once

#include "analysis/gauges.hpp"

namespace bytelane {

// Chrome's trace JSON, piece by piece: a counter track for each gauge, and slices for findings.
class PerfettoTrace {
 public:
  explicit PerfettoTrace(std::string title) : title_(std::move(title)) {}

  // The intervals in order, and last the summary.
  [[nodiscard]] std::string render(const Frame& frame);

 private:
  [[nodiscard]] std::string end_gap(std::size_t gauge);

  std::string title_;
  std::vector<Gauge> gauges_;
  std::vector<std::optional<double>> last_values_;
  std::vector<std::optional<double>> gap_starts_;  // of gauges that had a value before
  bool has_started_ = false;
  double start_seconds_ = 0;
  double end_seconds_ = 0;
};

}  // namespace bytelane
