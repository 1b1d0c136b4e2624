#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/cpu_identity.hpp"

namespace bytelane {

// A slot as SMBIOS describes it. Serial numbers and asset tags are never kept.
struct Dimm {
  std::string locator;
  std::string bank;
  bool is_present = false;
  bool is_dram = true;  // not flash or persistent memory
  std::string type;     // "DDR4"
  std::optional<std::uint64_t> size_bytes;
  std::optional<int> data_bits;
  std::optional<int> ranks;
  std::optional<int> rated_megatransfers;
  std::optional<int> configured_megatransfers;

  bool operator==(const Dimm&) const = default;
};

struct DimmInventory {
  std::vector<Dimm> slots;
  CpuIdentity cpu;      // where the source has it
  int cpu_sockets = 0;  // on the board; 0 = unknown
  int filled_cpu_sockets = 0;
  bool may_lack_slots = false;  // the text ends where another socket's could follow
};

// False for flash and for persistent memory.
[[nodiscard]] bool names_dram(std::string_view type_or_technology);

// The raw table of /sys/firmware/dmi/tables/DMI. What is damaged is left out.
[[nodiscard]] std::vector<Dimm> parse_smbios(std::string_view table);

// udev's record of the DMI device, and back.
[[nodiscard]] std::vector<Dimm> parse_udev_dimms(std::string_view record);
[[nodiscard]] std::string udev_record_of(const std::vector<Dimm>& slots);

// dmidecode's text, whole or from -t 17. Throws Error if it has no slots, or only some.
[[nodiscard]] DimmInventory parse_dmidecode(const std::string& file, std::string_view text);

}  // namespace bytelane
