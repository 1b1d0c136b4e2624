#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/finding.hpp"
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
  bool may_lack_slots = false;  // the file is truncated where more slots could follow
  std::optional<Finding> passed_over;
};

// These take a type or a technology as dmidecode and udev spell it.
// False for flash and for persistent memory.
[[nodiscard]] bool names_dram(std::string_view type_or_technology);
// False for "Unknown", "Other" and the like.
[[nodiscard]] bool names_generation(std::string_view type);

// From a processor's strings. `signature` is CPUID's, and is ignored unless the maker uses that.
[[nodiscard]] CpuIdentity firmware_cpu(std::string_view maker, std::string_view name,
                                       std::optional<std::uint32_t> signature);

// Why `megatransfers` is not to be believed as the speed at which these DIMMs run. Much firmware
// gives the clock, which is half of it.
[[nodiscard]] std::optional<std::string> doubt_about_speed(int megatransfers,
                                                           const std::vector<Dimm>& dimms,
                                                           const CpuIdentity& cpu);

// The raw table of /sys/firmware/dmi/tables/DMI. A damaged one has no slots.
[[nodiscard]] std::vector<Dimm> parse_smbios(std::string_view table);
// A copy of that table, or the file of dmidecode --dump-bin.
[[nodiscard]] bool starts_as_smbios(std::string_view bytes);
// Throws Error if it has no slots, or only some.
[[nodiscard]] DimmInventory parse_smbios_file(const std::string& file, std::string_view bytes);

// udev's record of the DMI device, and back.
[[nodiscard]] std::vector<Dimm> parse_udev_dimms(std::string_view record);
[[nodiscard]] std::string udev_record_of(const std::vector<Dimm>& slots);

// dmidecode's text, whole or from -t 17. Throws Error if it has no slots, or only some.
[[nodiscard]] DimmInventory parse_dmidecode(const std::string& file, std::string_view text);

}  // namespace bytelane
