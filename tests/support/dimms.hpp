#pragma once

#include <string>
#include <vector>

namespace bytelane::test {

struct Slot {
  std::string locator;
  std::string bank;
  bool is_filled = true;
  int rated = 3200;
  int configured = 3200;
};

inline constexpr auto secret_serial = "SERIAL-0451";

// Each socket's channels have one slot, named by `pattern` with the socket and the channel.
[[nodiscard]] std::vector<Slot> slots_of(int sockets, int channels, int configured,
                                         const std::string& pattern = "P{}_Channel{}_Dimm0");
// DDR4 DIMMs of 16 GiB, as the kernel's raw table and as dmidecode's text.
[[nodiscard]] std::string smbios_table(const std::vector<Slot>& slots);
[[nodiscard]] std::string dmidecode_text(const std::vector<Slot>& slots);

}  // namespace bytelane::test
