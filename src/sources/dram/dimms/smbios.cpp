#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sources/dram/dimms/dimms.hpp"

namespace bytelane {
namespace {

constexpr unsigned processor_type = 4;
constexpr unsigned memory_array_type = 16;
constexpr unsigned memory_device_type = 17;
constexpr unsigned end_of_table_type = 127;

// A structure's fixed part, and the strings after it.
struct SmbiosRecord {
  std::string_view fixed;
  std::vector<std::string_view> strings;

  // Gives 0, SMBIOS's "unknown", for a field that an older and shorter structure lacks.
  [[nodiscard]] std::uint32_t number(std::size_t offset, std::size_t bytes) const {
    std::uint32_t value = 0;
    for (std::size_t at = bytes; at > 0 && offset + bytes <= fixed.size(); --at) {
      value = (value << 8U) | static_cast<unsigned char>(fixed[offset + at - 1]);
    }
    return value;
  }

  [[nodiscard]] std::uint32_t type() const { return number(0, 1); }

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
                                        "DDR5",   "LPDDR5", "HBM3", "MRDIMM"};
  if (code == 0x13) return "DDR2";
  return code >= 0x18 && code - 0x18 < from_0x18.size() ? from_0x18.at(code - 0x18) : "";
}

Dimm dimm_in(const SmbiosRecord& record) {
  const std::uint64_t size = record.number(0x0C, 2);
  Dimm dimm{.locator = record.text(0x10), .bank = record.text(0x11), .is_present = size != 0};
  if (!dimm.is_present) return dimm;
  const std::uint32_t type = record.number(0x12, 1);
  const std::uint32_t technology = record.number(0x28, 1);
  const bool is_rom = type >= 0x08 && type <= 0x0C;
  const bool is_persistent = type == 0x1F || (technology >= 4 && technology <= 7);
  dimm.is_dram = !is_rom && !is_persistent;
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

struct SmbiosTable {
  std::vector<SmbiosRecord> records;
  bool has_end_mark = false;
  bool is_damaged = false;  // after the records
};

SmbiosTable smbios_table_in(std::string_view bytes) {
  // dmidecode --dump-bin puts an entry point first, and the table at a fixed place.
  constexpr std::size_t dumped_table_offset = 32;
  if (bytes.starts_with("_SM_") || bytes.starts_with("_SM3_") || bytes.starts_with("_DMI_"))
    bytes.remove_prefix(std::min(dumped_table_offset, bytes.size()));
  SmbiosTable table;
  while (bytes.size() >= 4) {
    const std::size_t length = static_cast<unsigned char>(bytes[1]);
    table.has_end_mark = static_cast<unsigned char>(bytes[0]) == end_of_table_type;
    if (table.has_end_mark) break;
    const std::size_t end = bytes.find(std::string_view("\0\0", 2), length);
    table.is_damaged = length < 4 || end == std::string_view::npos;
    if (table.is_damaged) break;
    table.records.push_back(
        {bytes.substr(0, length), split(bytes.substr(length, end - length), '\0')});
    bytes.remove_prefix(end + 2);
  }
  return table;
}

std::vector<Dimm> slots_in(const SmbiosTable& table) {
  std::vector<Dimm> slots;
  for (const SmbiosRecord& record : table.records) {
    if (record.type() == memory_device_type && record.fixed.size() >= 0x15)
      slots.push_back(dimm_in(record));
  }
  return slots;
}

void add_processor(DimmInventory& inventory, const SmbiosRecord& record) {
  ++inventory.cpu_sockets;
  const std::uint32_t status = record.number(0x18, 1);
  const bool is_disabled = (status & 7U) == 2 || (status & 7U) == 3;
  if ((status & 0x40U) == 0 || is_disabled) return;
  if (inventory.filled_cpu_sockets++ == 0)
    inventory.cpu = firmware_cpu(record.text(0x07), record.text(0x10), record.number(0x08, 4));
}

}  // namespace

std::vector<Dimm> parse_smbios(std::string_view table) {
  const SmbiosTable parsed = smbios_table_in(table);
  // A partial list of slots would give a peak that is too low.
  return parsed.is_damaged ? std::vector<Dimm>{} : slots_in(parsed);
}

// The raw table has no magic number. Two whole structures in a row are no accident, if one is
// of a type that every machine has.
bool starts_as_smbios(std::string_view bytes) {
  const auto records = smbios_table_in(bytes).records;
  return records.size() >= 2 && std::ranges::any_of(records, [](const SmbiosRecord& record) {
           return record.type() <= processor_type || record.type() == memory_device_type;
         });
}

DimmInventory parse_smbios_file(const std::string& file, std::string_view bytes) {
  const SmbiosTable table = smbios_table_in(bytes);
  if (table.is_damaged) {
    throw bad_input("{} is an SMBIOS table that is cut or damaged after {} structures", file,
                    table.records.size());
  }
  DimmInventory inventory{.slots = slots_in(table), .may_lack_slots = !table.has_end_mark};
  if (inventory.slots.empty()) throw bad_input("{} is an SMBIOS table without memory slots", file);
  std::size_t announced_slots = 0;
  for (const SmbiosRecord& record : table.records) {
    if (record.type() == processor_type) add_processor(inventory, record);
    const bool is_system_memory = record.type() == memory_array_type && record.number(0x05, 1) == 3;
    if (is_system_memory) announced_slots += record.number(0x0D, 2);
  }
  if (!table.has_end_mark && inventory.slots.size() < announced_slots) {
    throw bad_input("{} ends after {} of its {} slots", file, inventory.slots.size(),
                    announced_slots);
  }
  return inventory;
}

}  // namespace bytelane
