#include "profile/lookahead/burst_shapes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

namespace bytelane::profile {
namespace {

std::uint64_t stride_size(const BurstSite& site) { return magnitude(site.stride_bytes); }

// Unrolling by k leaves k sites, evenly spaced, each with k times the stride.
std::int64_t rolled_stride(std::span<const BurstSite> sites, const BurstSite& site) {
  const std::uint64_t stride = stride_size(site);
  std::set<std::uint64_t> offsets;
  for (BurstSite other : sites) {
    other.steady_steps = other.executions;  // the last copies may have run once less
    if (are_one_stream(site, other) && other.access_bytes == site.access_bytes) {
      offsets.insert((other.first_address + (2 * stride) - site.first_address) % stride);
    }
  }
  for (std::uint64_t copies = offsets.size(); copies > 1; --copies) {
    const auto has_twin = [&](std::uint64_t offset) {
      return offsets.contains((offset + (stride / copies)) % stride);
    };
    if (stride % copies == 0 && std::ranges::all_of(offsets, has_twin)) {
      return site.stride_bytes / static_cast<std::int64_t>(copies);
    }
  }
  return site.stride_bytes;
}

// The first line and the last were only partly seen.
std::optional<double> used_bytes(std::span<const BurstLine> lines, std::size_t site) {
  std::vector<int> used;
  for (const BurstLine& line : lines) {
    if (line.site == site) used.push_back(std::popcount(line.used_mask));
  }
  if (used.size() < 3) return std::nullopt;
  return std::accumulate(used.begin() + 1, used.end() - 1, 0.0) /
         static_cast<double>(used.size() - 2);
}

}  // namespace

bool are_one_stream(const BurstSite& a, const BurstSite& b) {
  const std::uint64_t apart =
      std::max(a.first_address, b.first_address) - std::min(a.first_address, b.first_address);
  return a.is_steady() && b.is_steady() && a.stride_bytes == b.stride_bytes &&
         apart / 2 < (a.has(BurstSite::in_run) ? most_burst_lines * line_bytes : stride_size(a));
}

AccessShape shape_in_burst(std::span<const BurstSite> sites, std::span<const BurstLine> lines,
                           std::size_t site_index) {
  const BurstSite& site = sites[site_index];
  if (site.has(BurstSite::repeated) && site.is_steady()) {
    return {Pattern::sequential, site.stride_bytes, line_bytes};
  }
  if (site.has(BurstSite::in_run)) return {.pattern = Pattern::sequential};
  AccessShape shape{.used_bytes_per_line = used_bytes(lines, site_index)};
  if (site.has(BurstSite::chases)) {
    shape.pattern = Pattern::chase;
  } else if (site.is_steady()) {
    const std::int64_t stride = rolled_stride(sites, site);
    const auto step_bytes = std::abs(static_cast<double>(stride));
    const bool is_dense = step_bytes <= site.access_bytes ||
                          (shape.used_bytes_per_line > line_bytes / 2 && step_bytes <= 1024);
    shape.pattern = is_dense ? Pattern::sequential : Pattern::strided;
    shape.stride_bytes = stride;
  } else if (site.executions >= 4 ||
             (site.executions >= 2 && site.steady_steps == 1 && stride_size(site) > 64U << 10U)) {
    shape.pattern = Pattern::irregular;
  }
  return shape;
}

}  // namespace bytelane::profile
