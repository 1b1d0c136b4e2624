#include "formats/dcgm_fields.hpp"

#include <array>

namespace bytelane {
namespace {

using Kind = DcgmField::Kind;

struct FieldName {
  std::string_view pattern;  // '#' stands for the link's number
  Kind kind;
};

constexpr auto field_names = std::to_array<FieldName>({
    {"NVLTX", Kind::tx},
    {"NVLRX", Kind::rx},
    {"NVL#T", Kind::tx},
    {"NVL#R", Kind::rx},
    {"NBWLT", Kind::two_way},
    {"NBWL#", Kind::two_way},
    {"DCGM_FI_PROF_NVLINK_TX_BYTES", Kind::tx},
    {"DCGM_FI_PROF_NVLINK_RX_BYTES", Kind::rx},
    {"DCGM_FI_PROF_NVLINK_L#_TX_BYTES", Kind::tx},
    {"DCGM_FI_PROF_NVLINK_L#_RX_BYTES", Kind::rx},
    {"DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL", Kind::two_way},
    {"DCGM_FI_DEV_NVLINK_THROUGHPUT_TOTAL", Kind::two_way},
    {"DCGM_FI_DEV_NVLINK_BANDWIDTH_L#", Kind::two_way},
    {"DCGM_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL", Kind::replays},
    {"DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL", Kind::recoveries},
    {"DCGM_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL", Kind::flit_crc},
    {"DCGM_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL", Kind::data_crc},
});

// DCGM labels it MB/s, but divides KiB/s by 1000.
constexpr double bytes_per_two_way_unit = 1'024'000;
constexpr double least_blank_marker = 0x1p47;

}  // namespace

std::optional<DcgmField> find_dcgm_field(std::string_view name) {
  for (const auto& [pattern, kind] : field_names) {
    if (name == pattern) return DcgmField{kind};
    const auto mark = pattern.find('#');
    if (mark == std::string_view::npos || name.size() < pattern.size() ||
        !name.starts_with(pattern.substr(0, mark)) || !name.ends_with(pattern.substr(mark + 1))) {
      continue;
    }
    const auto link = parse_int(name.substr(mark, name.size() - pattern.size() + 1));
    if (link >= 0 && link < most_links_per_gpu) return DcgmField{kind, link};
  }
  return std::nullopt;
}

void store_dcgm_value(LoggedGpu& gpu, const DcgmField& field, std::optional<double> value) {
  if (!field.link && !gpu.total) gpu.total.emplace();
  LinkSample& sample = field.link ? gpu.links[*field.link] : *gpu.total;
  if (!value || *value < 0 || *value >= least_blank_marker) return;
  const auto add_errors = [&](LinkError kind) {
    auto& count = sample.errors.at(static_cast<std::size_t>(kind));
    count = count.value_or(0) + static_cast<std::uint64_t>(*value);
  };
  switch (field.kind) {
    case Kind::tx:
      sample.payload_bytes_per_second.tx = value;
      break;
    case Kind::rx:
      sample.payload_bytes_per_second.rx = value;
      break;
    case Kind::two_way:
      sample.two_way_bytes_per_second = *value * bytes_per_two_way_unit;
      break;
    case Kind::replays:
      add_errors(LinkError::replay);
      break;
    case Kind::recoveries:
      add_errors(LinkError::recovery);
      break;
    case Kind::flit_crc:
    case Kind::data_crc:
      add_errors(LinkError::crc);
      break;
  }
}

}  // namespace bytelane
