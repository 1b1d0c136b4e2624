#pragma once

#include "sources/nvlink/gpu/nvml_device.hpp"
#include "sources/nvlink/link_sample.hpp"
#include "system/gpm_sampler.hpp"

namespace bytelane {

// The links' rates from GPM.
class GpmReader {
 public:
  explicit GpmReader(const NvmlDevice& device);

  [[nodiscard]] nvml::Result start() { return gpm_.start(); }
  // Adds the rates since the last call, which stay until GPM refreshes them.
  // Returns what kept an active link from having them.
  [[nodiscard]] nvml::Result add_rates(GpuSample& sample, Nanoseconds now);

 private:
  GpmSampler gpm_;
};

}  // namespace bytelane
