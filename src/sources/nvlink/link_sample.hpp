#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "sources/nvlink/link_plan.hpp"

namespace bytelane {

// `other` is NVLink 5's bad packets.
enum class LinkError : std::uint8_t { replay, recovery, crc, other, ecc, symbol, discard };
inline constexpr std::array link_error_names{"replay", "recovery", "CRC",    "other",
                                             "ECC",    "symbol",   "discard"};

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

  [[nodiscard]] bool has_totals() const {
    return payload_bytes.tx || payload_bytes.rx || wire_bytes.tx || wire_bytes.rx;
  }
  [[nodiscard]] bool has_rates() const {
    return payload_bytes_per_second.tx || payload_bytes_per_second.rx || two_way_bytes_per_second;
  }
};

// What the plan could not know, because the links came up after it was made.
struct LateLinks {
  std::string source;
  std::optional<double> wire_bytes_per_second;
};

struct GpuSample {
  std::vector<LinkSample> links;    // as in the plan, or none at all
  std::optional<LinkSample> total;  // where the source has its own
  std::string problem;              // why figures are missing
  bool lost = false;                // the GPU itself is at fault
  std::string unread;               // why a link's state or one of its counters was not seen
  std::optional<LateLinks> late;

  [[nodiscard]] bool shows_active(std::size_t link) const {
    return link < links.size() && !links[link].inactive && unread.empty();
  }
};

using GpuSamples = std::vector<GpuSample>;  // one for each GPU of the plan

}  // namespace bytelane
