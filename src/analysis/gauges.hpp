#pragma once

#include <cmath>

#include "analysis/source.hpp"

namespace bytelane {

// The figures of a frame that are drawn over time. Every frame of a run has the same ones.
// A total and a single quantity each get a chart, and the parts of a total make a heat map.
enum class GaugeKind : std::uint8_t { total, single, part };

struct GaugePlace {
  std::string row;    // by the name that findings use; the gauge's own name unless it is given
  std::string total;  // of a part: the row that it adds up to
  std::optional<int> socket;
  std::optional<int> gpu;
};

struct Gauge {
  GaugeKind kind = GaugeKind::single;
  std::string name;
  std::string unit;              // "bytes/s", "CPUs", "count/s"
  std::string name_in_parent;    // where that is shorter
  const char* path = nullptr;    // "DRAM", "PCIe"; null for what is no path that bytes take
  bool needs_own_limit = false;  // no other gauge of its path speaks for it
  GaugePlace place;
  const Source* source = nullptr;
};

struct GaugeValue {
  std::optional<double> value;  // none = not measured, or only in part
  std::optional<double> limit;
  Status status = Status::ok;
  bool is_estimate = false;
  std::optional<double> share_with_headers;  // of the limit, where `value` is only the payload
  bool are_headers_estimated = false;
  // It has no value only because its source is slower than the ticks.
  bool is_between_samples = false;
  bool is_lost = false;    // its GPU does not answer
  bool is_unused = false;  // a port with nothing connected

  // Of the limit, with headers where they are known.
  [[nodiscard]] std::optional<double> share() const {
    if (!value || !limit || *limit <= 0) return std::nullopt;
    return share_with_headers.value_or(*value / *limit);
  }
};

// By more than a counted clock wavers from one interval to the next. An unknown limit is zero.
[[nodiscard]] inline bool has_limit_changed(double before, double now) {
  return std::abs(now - before) > 0.05 * before;
}

struct Gauges {
  // `describe` gives the Gauge, which is costly and seldom wanted.
  void add(const GaugeValue& value, const auto& describe) {
    values.push_back(value);
    if (!are_described) return;
    Gauge& gauge = described.emplace_back(describe());
    gauge.source = source;
    if (gauge.place.row.empty()) gauge.place.row = gauge.name;
  }

  bool are_described = false;
  const Source* source = nullptr;
  std::vector<Gauge> described;
  std::vector<GaugeValue> values;
};

[[nodiscard]] std::vector<Gauge> gauges_of(const Frame& frame);
// In the same order.
[[nodiscard]] std::vector<GaugeValue> gauge_values(const Frame& frame);

}  // namespace bytelane
