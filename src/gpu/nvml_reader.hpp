#pragma once

#include <functional>

#include "analysis/link_sample.hpp"
#include "gpu/gpm_reader.hpp"
#include "gpu/link_source.hpp"
#include "gpu/nvml_device.hpp"

namespace bytelane {

// Samples one GPU's links: their state, their errors and, where NVML has it, their traffic.
class NvmlReader {
 public:
  // Finds out which fields this GPU serves. With `only`, no other source of traffic is tried.
  NvmlReader(NvmlDevice device, std::optional<LinkSource> only);
  NvmlReader(const NvmlReader&) = delete;
  NvmlReader& operator=(const NvmlReader&) = delete;
  ~NvmlReader() = default;

  [[nodiscard]] std::optional<LinkSource> source() const { return source_; }
  [[nodiscard]] GpuSample sample(const std::function<Nanoseconds()>& now);

 private:
  // Asks for the field on every link from now on, if any active link has it.
  bool adopt(unsigned field);
  [[nodiscard]] bool try_source(LinkSource source);
  [[nodiscard]] nvml::Result add_by_old_calls(LinkSample& sample, int link) const;

  NvmlDevice device_;
  std::optional<LinkSource> source_;
  std::optional<GpmReader> gpm_;
  std::vector<nvml::FieldValue> entries_;  // field by field, and in each the plan's links
  bool has_state_field_ = false;
  bool has_error_fields_ = false;
};

}  // namespace bytelane
