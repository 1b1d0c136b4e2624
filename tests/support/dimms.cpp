#include "support/dimms.hpp"

#include <fmt/format.h>

namespace bytelane::test {

std::vector<Slot> slots_of(int sockets, int channels, int configured, const std::string& pattern) {
  std::vector<Slot> slots;
  slots.reserve(static_cast<std::size_t>(sockets) * static_cast<std::size_t>(channels));
  for (int at = 0; at < sockets * channels; ++at) {
    slots.push_back({fmt::format(fmt::runtime(pattern), at / channels, at % channels), "BANK", true,
                     configured, configured});
  }
  return slots;
}

std::string smbios_table(const std::vector<Slot>& slots) {
  std::string table("\x01\x04\x00\x00Maker\0\0", 11);
  for (const Slot& slot : slots) {
    std::string fixed(0x28, '\0');
    const auto put = [&](std::size_t offset, int word) {
      fixed[offset] = static_cast<char>(word % 256);
      fixed[offset + 1] = static_cast<char>(word / 256);
    };
    put(0x00, 0x2811);
    put(0x0A, 64);
    put(0x0C, slot.is_filled ? 16384 : 0);
    put(0x10, 0x0201);  // the strings of locator and bank
    put(0x12, 0x1A);
    put(0x15, slot.rated);
    put(0x18, 3);
    put(0x20, slot.configured);
    table += fmt::format("{1}{2}{0}{3}{0}{4}{0}{0}", '\0', fixed, slot.locator, slot.bank,
                         secret_serial);
  }
  return table + std::string("\x7f\x04\x00\x00\0\0", 6);
}

std::string dmidecode_text(const std::vector<Slot>& slots) {
  std::string text = "# dmidecode 3.4\n";
  for (const Slot& slot : slots) {
    text += fmt::format(
        "\nHandle 0x1100, DMI type 17, 40 bytes\nMemory Device\n\tData Width: 64 bits\n\tSize: {}\n"
        "\tLocator: {}\n\tBank Locator: {}\n\tType: DDR4\n\tSpeed: {} MT/s\n\tSerial Number: {}\n"
        "\tConfigured Memory Speed: {} MT/s\n",
        slot.is_filled ? "16 GB" : "No Module Installed", slot.locator, slot.bank, slot.rated,
        secret_serial, slot.configured);
  }
  return text;
}

}  // namespace bytelane::test
