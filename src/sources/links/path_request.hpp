#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "system/nvml.hpp"

// A path is any way that bytes take besides DRAM and NVLink. Users know them as links.
namespace bytelane {

enum class PathKind : std::uint8_t { socket, pcie, cxl, gpu_memory, c2c };
inline constexpr std::array path_kind_names{"socket", "pcie", "cxl", "gpu-memory", "c2c"};
inline constexpr std::array all_path_kinds{PathKind::socket, PathKind::pcie, PathKind::cxl,
                                           PathKind::gpu_memory, PathKind::c2c};

[[nodiscard]] inline const char* name_of(PathKind kind) {
  return path_kind_names.at(static_cast<std::size_t>(kind));
}

[[nodiscard]] inline std::optional<PathKind> path_kind_named(std::string_view name) {
  const auto* const found = std::ranges::find(path_kind_names, name);
  if (found == path_kind_names.end()) return std::nullopt;
  return static_cast<PathKind>(found - path_kind_names.begin());
}

[[nodiscard]] inline const char* title_of(PathKind kind) {
  static constexpr std::array titles{"socket links", "PCIe", "CXL", "GPU memory", "C2C"};
  return titles.at(static_cast<std::size_t>(kind));
}

// Where a GPU's traffic comes from, in the order in which they are tried.
enum class GpuFeed : std::uint8_t { gpm, dcgm, nvml };
inline constexpr std::array gpu_feed_names{"gpm", "dcgm", "nvml"};

[[nodiscard]] inline const char* name_of(GpuFeed feed) {
  return gpu_feed_names.at(static_cast<std::size_t>(feed));
}

struct PathRequest {
  std::vector<PathKind> kinds{all_path_kinds.begin(), all_path_kinds.end()};
  std::string library = nvml::usual_library;
  std::vector<int> gpus;  // none = all
  std::vector<GpuFeed> feeds{GpuFeed::gpm, GpuFeed::dcgm, GpuFeed::nvml};
  bool with_uncore = true;

  [[nodiscard]] bool has(PathKind kind) const { return std::ranges::count(kinds, kind) > 0; }
  [[nodiscard]] bool allows(GpuFeed feed) const { return std::ranges::count(feeds, feed) > 0; }
};

}  // namespace bytelane
