#include "sources/nvlink/link_plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "system/nvml_calls.hpp"

namespace bytelane {

double nominal_bytes_per_second(double wire_bytes_per_second) {
  constexpr double lane_set = 25e9;
  for (const double coding : {17.0 / 16, 33.0 / 32}) {
    const double sets = wire_bytes_per_second / coding / lane_set;
    if (sets > 0.5 && std::abs(sets - std::round(sets)) < 2e-3) return std::round(sets) * lane_set;
  }
  return wire_bytes_per_second;
}

void assume_links(GpuPlan& gpu, const LinkAssumptions& assumptions) {
  if (assumptions.links && !gpu.lists_all_links) {
    for (int index = 0; active_links(gpu) < *assumptions.links; ++index) link_at(gpu, index);
    gpu.lists_all_links = true;
  }
  // An inactive link reports no speed, and will have its siblings' if it comes up.
  auto speed = assumptions.wire_bytes_per_second;
  for (const LinkPlan& link : gpu.links) {
    if (link.wire_bytes_per_second) speed = link.wire_bytes_per_second;
  }
  for (LinkPlan& link : gpu.links) {
    if (!link.wire_bytes_per_second) link.wire_bytes_per_second = speed;
  }
}

void select_gpus(std::vector<GpuPlan>& gpus, const std::vector<int>& indices) {
  if (indices.empty()) return;
  std::vector<int> present(gpus.size());
  std::ranges::transform(gpus, present.begin(), &GpuPlan::index);
  check_gpus_exist(indices, present);
  std::erase_if(gpus,
                [&](const GpuPlan& gpu) { return std::ranges::count(indices, gpu.index) == 0; });
}

std::optional<std::size_t> find_link(const GpuPlan& gpu, int index) {
  const auto usual = static_cast<std::size_t>(index);
  if (usual < gpu.links.size() && gpu.links[usual].index == index) return usual;
  const auto link = std::ranges::find(gpu.links, index, &LinkPlan::index);
  if (link == gpu.links.end()) return std::nullopt;
  return static_cast<std::size_t>(link - gpu.links.begin());
}

LinkPlan& link_at(GpuPlan& gpu, int index) {
  const auto link = std::ranges::lower_bound(gpu.links, index, {}, &LinkPlan::index);
  if (link != gpu.links.end() && link->index == index) return *link;
  return *gpu.links.insert(link, {.index = index});
}

int active_links(const GpuPlan& gpu) {
  return static_cast<int>(std::ranges::count(gpu.links, true, &LinkPlan::active));
}

}  // namespace bytelane
