#include <array>

#include "base/text.hpp"
#include "formats/dimms.hpp"

namespace bytelane {
namespace {

constexpr unsigned memory_device_type = 17;
constexpr unsigned end_of_table_type = 127;

// A structure's fixed part, and the strings after it.
struct SmbiosRecord {
  std::string_view fixed;
  std::vector<std::string_view> strings;

  // 0, which means "unknown" in every field, where an older and shorter structure has none.
  [[nodiscard]] std::uint32_t number(std::size_t offset, std::size_t bytes) const {
    std::uint32_t value = 0;
    for (std::size_t at = bytes; at > 0 && offset + bytes <= fixed.size(); --at) {
      value = (value << 8U) | static_cast<unsigned char>(fixed[offset + at - 1]);
    }
    return value;
  }

  [[nodiscard]] std::string text(std::size_t offset) const {
    const std::size_t position = number(offset, 1);
    return position == 0 || position > strings.size() ? ""
                                                      : std::string(trim(strings[position - 1]));
  }

  [[nodiscard]] std::optional<int> speed(std::size_t offset, std::size_t extended_offset) const {
    const std::uint32_t value =
        number(offset, 2) == 0xFFFF ? number(extended_offset, 4) : number(offset, 2);
    return value == 0 || value > 1'000'000 ? std::nullopt : std::optional(static_cast<int>(value));
  }
};

std::string memory_type_name(std::uint32_t code) {
  static constexpr std::array from_0x18{"DDR3",   "FBD2",   "DDR4", "LPDDR", "LPDDR2",
                                        "LPDDR3", "LPDDR4", "",     "HBM",   "HBM2",
                                        "DDR5",   "LPDDR5", "HBM3"};
  if (code == 0x13) return "DDR2";
  return code >= 0x18 && code - 0x18 < from_0x18.size() ? from_0x18.at(code - 0x18) : "";
}

Dimm dimm_in(const SmbiosRecord& record) {
  const std::uint64_t size = record.number(0x0C, 2);
  Dimm dimm{.locator = record.text(0x10), .bank = record.text(0x11), .is_present = size != 0};
  if (!dimm.is_present) return dimm;
  const std::uint32_t type = record.number(0x12, 1);
  const std::uint32_t technology = record.number(0x28, 1);
  dimm.is_dram = (type < 0x08 || type > 0x0C) && type != 0x1F && technology < 4;
  dimm.type = memory_type_name(type);
  if (size == 0x7FFF) {
    dimm.size_bytes = std::uint64_t{record.number(0x1C, 4) & 0x7FFFFFFFU} << 20U;
  } else if (size != 0xFFFF) {
    dimm.size_bytes = (size & 0x7FFFU) << ((size & 0x8000U) != 0 ? 10U : 20U);
  }
  if (const auto bits = record.number(0x0A, 2); bits != 0 && bits != 0xFFFF)
    dimm.data_bits = static_cast<int>(bits);
  if (const auto ranks = record.number(0x1B, 1) & 0xFU; ranks != 0)
    dimm.ranks = static_cast<int>(ranks);
  dimm.rated_megatransfers = record.speed(0x15, 0x54);
  dimm.configured_megatransfers = record.speed(0x20, 0x58);
  return dimm;
}

}  // namespace

std::vector<Dimm> parse_smbios(std::string_view table) {
  std::vector<Dimm> slots;
  while (table.size() >= 4) {
    const unsigned type = static_cast<unsigned char>(table[0]);
    const std::size_t length = static_cast<unsigned char>(table[1]);
    if (type == end_of_table_type) break;
    const std::size_t end = table.find(std::string_view("\0\0", 2), length);
    // Some of the slots would give a peak that is too low.
    if (length < 4 || end == std::string_view::npos) return {};
    if (type == memory_device_type && length >= 0x15) {
      slots.push_back(
          dimm_in({table.substr(0, length), split(table.substr(length, end - length), '\0')}));
    }
    table.remove_prefix(end + 2);
  }
  return slots;
}

}  // namespace bytelane
