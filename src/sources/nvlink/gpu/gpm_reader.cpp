#include "sources/nvlink/gpu/gpm_reader.hpp"

#include <cmath>

namespace bytelane {
namespace {

// Each link's RX, followed by its TX.
std::vector<unsigned> gpm_metrics_of(const GpuPlan& gpu) {
  std::vector<unsigned> ids;
  for (const LinkPlan& link : gpu.links) {
    const int rx = link.index < 18 ? 62 + (2 * link.index) : 212 + (2 * (link.index - 18));
    ids.insert(ids.end(), {static_cast<unsigned>(rx), static_cast<unsigned>(rx + 1)});
  }
  return ids;
}

std::optional<double> bytes_per_second_in(const nvml::GpmMetric& metric) {
  if (metric.result != nvml::Result::success || !std::isfinite(metric.value) || metric.value < 0) {
    return std::nullopt;
  }
  return metric.value * 0x1p20;
}

}  // namespace

GpmReader::GpmReader(const NvmlDevice& device)
    : gpm_(device.library, device.handle, gpm_metrics_of(device.plan)) {}

nvml::Result GpmReader::add_rates(GpuSample& sample, Nanoseconds now) {
  nvml::Result result =
      gpm_.is_due(now) ? gpm_.sample([now] { return now; }) : nvml::Result::success;
  if (result != nvml::Result::success) return result;
  if (!gpm_.span()) {
    sample.problem = "GPM needs more than 100 ms for a rate";
    return result;
  }
  for (std::size_t link = 0; link < sample.links.size(); ++link) {
    auto& rates = sample.links[link].payload_bytes_per_second;
    rates = {.tx = bytes_per_second_in(gpm_.metrics()[(2 * link) + 1]),
             .rx = bytes_per_second_in(gpm_.metrics()[2 * link])};
    if (!sample.links[link].inactive && (!rates.tx || !rates.rx)) result = nvml::Result::no_data;
  }
  return result;
}

}  // namespace bytelane
