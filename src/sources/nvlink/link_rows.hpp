#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/link_traffic.hpp"
#include "sources/nvlink/link_window.hpp"

namespace bytelane {

// Packet headers leave about this share of a link for a kernel's payload.
inline constexpr double payload_share_of_wire = 0.8;
inline constexpr double idle_utilization = 0.01;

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
  ByLinkError<std::optional<double>> errors_by_kind;
  Status status = Status::unknown;
  Directions<bool> is_high;
  bool is_active = false;   // it was seen to be, at the end
  bool is_unused = false;   // down, with nothing connected by design
  bool is_lost = false;     // its GPU does not answer, at the end
  bool state_only = false;  // the source has no traffic for any link
  bool partial = false;
  bool only_in_total = false;  // the source does not tell this link from the others
  std::string missing;         // why there is no value, or why it is partial

  [[nodiscard]] bool is_measured() const;
  // It has traffic, or is active where that is all that the source tells.
  [[nodiscard]] bool is_read() const { return is_measured() || (state_only && is_active); }
  // Of the busier direction.
  [[nodiscard]] std::optional<double> payload_utilization() const;
  [[nodiscard]] std::optional<double> wire_utilization() const;
  // The share of the limit by which the status goes.
  [[nodiscard]] std::optional<double> load() const;
};

using LinkRows = std::vector<LinkRow>;  // each GPU's total, followed by its links

[[nodiscard]] LinkRows link_rows(const Plan& plan, const std::vector<GpuWindow>& windows);

// Each GPU's part of the rows: its total, and then its links.
template <typename Row>
[[nodiscard]] std::vector<std::span<Row>> rows_by_gpu(std::span<Row> rows) {
  std::vector<std::span<Row>> parts;
  for (auto total = rows.begin(); total != rows.end();) {
    const auto next =
        std::find_if(total + 1, rows.end(), [](const LinkRow& row) { return !row.link; });
    parts.emplace_back(std::exchange(total, next), next);
  }
  return parts;
}

// The errors in a GPU's total that none of its links has. `rows` are the total and then the links.
[[nodiscard]] ByLinkError<std::optional<double>> errors_beside_links(std::span<const LinkRow> rows);
// None if no kind is counted.
[[nodiscard]] std::optional<double> error_sum(const ByLinkError<std::optional<double>>& errors);

// "GPU 3 links 0-5", or "GPU 3" for no links.
[[nodiscard]] std::string describe_links(int gpu, const std::vector<int>& sorted_links);

}  // namespace bytelane
