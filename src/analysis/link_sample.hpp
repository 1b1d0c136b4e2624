#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/link_plan.hpp"
#include "base/numbers.hpp"

namespace bytelane {

enum class LinkError : std::uint8_t { replay, recovery, crc, other };
inline constexpr std::array link_error_names{"replay", "recovery", "CRC", "other"};

template <typename Value>
using ByLinkError = std::array<Value, link_error_names.size()>;

// What a source says of one link at one time. It fills what it has.
struct LinkSample {
  Nanoseconds time{};
  bool inactive = false;
  Directions<std::optional<std::uint64_t>> payload_bytes;  // running totals
  Directions<std::optional<std::uint64_t>> wire_bytes;
  Directions<std::optional<double>> payload_bytes_per_second;  // since the sample before
  std::optional<double> two_way_bytes_per_second;              // where only the sum is known
  ByLinkError<std::optional<std::uint64_t>> errors;            // running totals
};

struct GpuSample {
  std::vector<LinkSample> links;    // as in the plan, or none at all
  std::optional<LinkSample> total;  // where the source has its own
  std::string problem;              // why figures are missing
  bool lost = false;                // the GPU itself is at fault
};

}  // namespace bytelane
