#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/link_window.hpp"
#include "analysis/plan.hpp"
#include "analysis/status.hpp"

namespace bytelane {

// Packet headers leave about this share of a link for a kernel's payload.
inline constexpr double payload_share_of_wire = 0.8;
inline constexpr double idle_utilization = 0.01;

struct LinkTraffic {
  std::optional<double> bytes;
  std::optional<double> bytes_per_second;
  std::optional<double> utilization;
  // Over the intervals of a run, in a summary.
  std::optional<double> p95_bytes_per_second;
  std::optional<double> peak_bytes_per_second;

  [[nodiscard]] bool is_known() const { return bytes || bytes_per_second; }
};

struct LinkRow {
  int gpu = 0;
  std::optional<int> link;  // none = the GPU's total
  std::string source;
  Directions<LinkTraffic> payload;
  Directions<LinkTraffic> wire;  // only a utilisation, if that is estimated
  LinkTraffic two_way;           // where the source has no directions; utilisation is their mean
  bool wire_is_estimated = false;
  std::optional<double> limit_bytes_per_second;
  std::optional<double> errors;
  Status status = Status::unknown;
  bool partial = false;
  bool only_in_total = false;  // the source does not tell this link from the others
  std::string missing;         // why there is no value, or why it is partial

  [[nodiscard]] bool is_measured() const;
  // Of the busier direction.
  [[nodiscard]] std::optional<double> payload_utilization() const;
  [[nodiscard]] std::optional<double> wire_utilization() const;
};

// Each GPU's total, followed by its links.
[[nodiscard]] std::vector<LinkRow> link_rows(const Plan& plan,
                                             const std::vector<GpuWindow>& windows);

// "GPU 3 links 0-5", or "GPU 3" for no links.
[[nodiscard]] std::string describe_links(int gpu, const std::vector<int>& sorted_links);

}  // namespace bytelane
