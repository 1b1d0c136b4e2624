#pragma once

#include "sources/dram/dimms/memory_layout.hpp"
#include "system/machine.hpp"

namespace bytelane {

inline constexpr auto udev_dmi_path = "/run/udev/data/+dmi:id";

// From the raw SMBIOS table, which only root may read, or else from udev's copy.
[[nodiscard]] MemoryLayout read_memory_layout(const Machine& machine);
// From dmidecode's text or a saved SMBIOS table. Pass `machine` if the file describes it: its CPU
// is then used where the file lists none.
[[nodiscard]] MemoryLayout read_memory_layout(const std::string& path, const Machine* machine);

// Gives a plan that counts DRAM the layout's limits and findings.
void add_layout(Plan& plan, const MemoryLayout& layout);

}  // namespace bytelane
