#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/link_sample.hpp"

namespace bytelane {

inline constexpr int most_links_per_gpu = 64;
inline constexpr int most_gpus = 1024;

struct LoggedGpu {
  std::map<int, LinkSample> links;
  std::optional<LinkSample> total;
};

// The GPUs at one moment, by index.
using LoggedMoment = std::map<int, LoggedGpu>;

// What NVIDIA's tools printed about NVLink, before it is matched to a plan.
struct LinkLog {
  std::vector<LoggedMoment> moments;
  std::map<int, std::string> gpu_names;
};

// The logged figures in the plan's order. Links without a figure take their state from the plan.
[[nodiscard]] GpuSample sample_from(const LoggedMoment& moment, const GpuPlan& gpu,
                                    Nanoseconds time);

}  // namespace bytelane
