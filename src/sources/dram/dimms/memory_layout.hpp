#pragma once

#include "sources/dram/dimms/dimms.hpp"
#include "sources/dram/dram_plan_types.hpp"

namespace bytelane {

// Channels are 64 bits wide; narrower ones count together.
struct SocketMemory {
  int dimms = 0;
  SocketChannels channels;
  std::optional<int> possible_channels;
};

// What the DIMMs and their places allow.
struct MemoryLayout {
  enum class Basis : std::uint8_t { unknown, locators, edac, cpu, widths };

  std::string source;  // "SMBIOS", "udev" or a file
  std::string cpu;
  std::vector<Dimm> slots;
  int dimms = 0;
  std::optional<int> megatransfers;  // configured
  std::optional<int> rated_megatransfers;
  std::optional<double> channel_bytes_per_second;
  Basis basis = Basis::unknown;       // how channels were counted; `cpu` = inferred
  std::vector<SocketMemory> sockets;  // empty where that is unknown
  std::optional<Reason> unclear;      // why there is no peak
  bool may_lack_slots = false;
  std::optional<Finding> passed_over;  // lines of the file

  [[nodiscard]] std::optional<int> populated_channels() const;
  [[nodiscard]] std::optional<double> peak_bytes_per_second() const;
};

// `edac_channels`: the populated channels of each socket, where EDAC gives them.
[[nodiscard]] MemoryLayout lay_out(const DimmInventory& inventory,
                                   const std::vector<int>& edac_channels);

// Doubts about the list, and bandwidth lost to empty channels or slow DIMM settings.
[[nodiscard]] std::vector<Finding> layout_findings(const MemoryLayout& layout);

}  // namespace bytelane
