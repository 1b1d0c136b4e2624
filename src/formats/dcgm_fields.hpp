#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/link_log.hpp"

namespace bytelane {

// One of DCGM's NVLink fields. All but the error counts are rates, whatever they are typed as.
struct DcgmField {
  enum class Kind : std::uint8_t { tx, rx, two_way, replays, recoveries, flit_crc, data_crc };
  Kind kind = Kind::tx;
  std::optional<int> link;
};

// By `dcgmi dmon`'s heading ("NVLTX") or dcgm-exporter's metric name; none for any other field.
[[nodiscard]] std::optional<DcgmField> find_dcgm_field(std::string_view name);
// Ignores DCGM's markers for a missing value.
void store_dcgm_value(LoggedGpu& gpu, const DcgmField& field, std::optional<double> value);

}  // namespace bytelane
