#pragma once

#include "analysis/frame.hpp"

namespace bytelane {

// The figures of a frame that are drawn over time. Every frame of a run has the same ones.
enum class GaugeKind : std::uint8_t { event, dram_total, dram_channel, gpu_direction, link };

struct Gauge {
  GaugeKind kind = GaugeKind::event;
  std::string name;
  std::string unit;  // "bytes/s", "CPUs", "count/s"
};

struct GaugeValue {
  std::optional<double> value;  // none = not measured, or only in part
  std::optional<double> limit;
  Status status = Status::ok;
  bool is_estimate = false;
};

[[nodiscard]] std::vector<Gauge> gauges_of(const Frame& frame);
// In the same order.
[[nodiscard]] std::vector<GaugeValue> gauge_values(const Frame& frame);

}  // namespace bytelane
