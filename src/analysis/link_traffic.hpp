#pragma once

#include <optional>

namespace bytelane {

// What one direction of a link carried.
struct LinkTraffic {
  std::optional<double> bytes;
  std::optional<double> bytes_per_second;
  std::optional<double> utilization;
  // Over the intervals of a run, in a summary.
  std::optional<double> p95_bytes_per_second;
  std::optional<double> peak_bytes_per_second;

  [[nodiscard]] bool is_known() const { return bytes || bytes_per_second; }
};

}  // namespace bytelane
