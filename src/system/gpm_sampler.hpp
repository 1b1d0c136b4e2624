#pragma once

#include <functional>
#include <span>

#include "system/kernel.hpp"
#include "system/nvml.hpp"

namespace bytelane {

// Metrics from GPM, the performance monitor of Hopper and later GPUs. Each is a rate between the
// last two samples.
class GpmSampler {
 public:
  GpmSampler(nvml::Library library, nvml::Device device, std::span<const unsigned> metric_ids);
  GpmSampler(const GpmSampler&) = delete;
  GpmSampler& operator=(const GpmSampler&) = delete;
  ~GpmSampler();

  // The calls below need this to have succeeded.
  [[nodiscard]] nvml::Result start();
  // GPM refreshes its counters only every 100 ms.
  [[nodiscard]] bool is_due(Nanoseconds now) const;
  // The clock is read once the driver has answered, which may take long.
  [[nodiscard]] nvml::Result sample(const std::function<Nanoseconds()>& now);
  // The time that the metrics are for; none unless the last two samples worked.
  [[nodiscard]] std::optional<Nanoseconds> span() const { return span_; }
  // In the order of their ids.
  [[nodiscard]] std::span<const nvml::GpmMetric> metrics() const;

 private:
  nvml::Library library_;
  nvml::Device device_;
  std::unique_ptr<nvml::GpmRequest> request_ = std::make_unique<nvml::GpmRequest>();
  std::optional<Nanoseconds> sampled_at_;
  std::optional<Nanoseconds> span_;
};

}  // namespace bytelane
