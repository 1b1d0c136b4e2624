#include <array>
#include <map>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "sources/dram/dimms/dimms.hpp"
#include "sources/dram/dimms/dmi_sections.hpp"

namespace bytelane {
namespace {

// "2400 MT/s", which older versions call MHz; none for "Unknown".
std::optional<int> dmi_number(const DmiSection& section, std::string_view key) {
  const auto parts = words(section[key]);
  if (parts.empty() || !is_digit(parts[0][0])) return std::nullopt;
  const auto value = parse_unsigned(parts[0]);
  if (!value || (parts.size() > 1 && is_digit(parts[1][0]))) {
    throw section.lines.at(key).refusal("this is not a whole number as dmidecode prints it");
  }
  // A truncated speed still looks plausible; only the missing unit gives it away.
  const bool is_cut = key.ends_with("Speed") && parts.size() == 1;
  if (is_cut || *value == 0 || *value > 1'000'000) return std::nullopt;
  return static_cast<int>(*value);
}

// Two runs saved into one file, or -t options that overlap, give a section twice.
std::vector<DmiSection> without_repeats(const std::vector<DmiSection>& sections) {
  std::map<std::array<std::string_view, 3>, const DmiSection*> first_by_name;
  std::vector<DmiSection> kept;
  for (const DmiSection& section : sections) {
    const auto [entry, is_new] = first_by_name.try_emplace(
        {section.handle, section["Locator"], section["Socket Designation"]}, &section);
    if (is_new || section.handle.empty()) {
      kept.push_back(section);
      continue;
    }
    const DmiSection& first = *entry->second;
    for (const char* key : {"Serial Number", "Size", "Configured Memory Speed", "Version"}) {
      if (first[key].empty() || first[key].starts_with(section[key])) continue;
      throw section.title.refusal("a second machine starts here", "give one machine at a time");
    }
  }
  return kept;
}

// dmidecode prints GB but means GiB.
std::optional<std::uint64_t> dmi_size(std::string_view text) {
  const auto parts = words(text);
  if (parts.size() != 2) return std::nullopt;
  return parse_size_bytes(fmt::format("{}{}iB", parts[0], parts[1][0] == 'k' ? 'K' : parts[1][0]));
}

Dimm dimm_in(const DmiSection& section) {
  if (!section.lines.contains("Size") || !section.lines.contains("Locator")) {
    throw section.title.refusal("this slot has no Size or no Locator",
                                "give dmidecode's output whole");
  }
  const std::string_view size = section["Size"];
  Dimm dimm{.locator = std::string(section["Locator"]),
            .bank = std::string(section["Bank Locator"]),
            .is_present = size == "Unknown" || dmi_size(size) > 0U};
  if (dimm.bank == "Not Specified") dimm.bank.clear();
  if (!dimm.is_present) {
    if (size.starts_with("No") || dmi_size(size)) return dimm;
    throw section.title.refusal(fmt::format("this slot has the unreadable size '{}'", size));
  }
  dimm.is_dram = names_dram(section["Type"]) && names_dram(section["Memory Technology"]);
  if (names_generation(section["Type"])) dimm.type = section["Type"];
  dimm.size_bytes = dmi_size(size);
  dimm.data_bits = dmi_number(section, "Data Width");
  dimm.ranks = dmi_number(section, "Rank");
  dimm.rated_megatransfers = dmi_number(section, "Speed");
  dimm.configured_megatransfers = dmi_number(section, "Configured Memory Speed");
  if (!dimm.configured_megatransfers)
    dimm.configured_megatransfers = dmi_number(section, "Configured Clock Speed");
  return dimm;
}

// "ID: A4 06 0A 00 FF FB EB BF" starts with CPUID's signature, lowest byte first.
std::optional<std::uint32_t> cpuid_signature_in(std::string_view id) {
  const auto bytes = words(id);
  if (bytes.size() != 8) return std::nullopt;
  const auto value = parse_hex(fmt::format("{}{}{}{}", bytes[3], bytes[2], bytes[1], bytes[0]));
  return value ? std::optional(static_cast<std::uint32_t>(*value)) : std::nullopt;
}

// "Signature: Type 0, Family 6, Model 79, Stepping 1" is absent for CPUs newer than dmidecode.
CpuIdentity cpu_in(const DmiSection& section) {
  CpuIdentity cpu =
      firmware_cpu(section["Manufacturer"], section["Version"], cpuid_signature_in(section["ID"]));
  for (const auto part : split(section["Signature"], ',')) {
    const auto pair = words(part);
    const int value = pair.size() == 2 ? parse_int(pair[1]).value_or(-1) : -1;
    if (value < 0) continue;
    if (pair[0] == "Family") cpu.family = value;
    if (pair[0] == "Model") cpu.model = value;
    if (pair[0] == "Stepping") cpu.stepping = value;
  }
  return cpu;
}

void add_processor(DimmInventory& inventory, const DmiSection& section) {
  ++inventory.cpu_sockets;
  const std::string_view status = section["Status"];
  if (status.starts_with("Unpopulated") || contains(status, "Disabled")) return;
  if (inventory.filled_cpu_sockets++ == 0) inventory.cpu = cpu_in(section);
}

// Firmware may list fewer slots than it announces, so only clearly truncated text is refused.
void check_for_cuts(const std::string& file, const DmiSections& text, std::size_t slots,
                    std::size_t announced_slots) {
  if (text.gap && (announced_slots == 0 || slots < announced_slots)) {
    throw text.gap->refusal("lines are left out next to this one, so DIMMs may be missing",
                            "give dmidecode's output whole");
  }
  if (slots < announced_slots && (text.is_unfinished_table || text.ends_in_slot))
    throw bad_input("{} ends after {} of its {} slots", file, slots, announced_slots);
}

}  // namespace

DimmInventory parse_dmidecode(const std::string& file, std::string_view text) {
  const DmiSections found = dmi_sections(file, text);
  DimmInventory inventory{.may_lack_slots = found.has_gap_near_memory ||
                                            (found.is_unfinished_table && found.ends_near_memory),
                          .passed_over = found.passed_over.note()};
  std::size_t announced_slots = 0;
  for (const DmiSection& section : without_repeats(found.sections)) {
    if (section.kind == DmiSection::Kind::memory_device) {
      inventory.slots.push_back(dimm_in(section));
    } else if (section.kind == DmiSection::Kind::processor) {
      add_processor(inventory, section);
    } else if (section["Use"] == "System Memory") {
      announced_slots +=
          static_cast<std::size_t>(dmi_number(section, "Number Of Devices").value_or(0));
    }
  }
  if (inventory.slots.empty()) {
    throw Error(ErrorKind::bad_input, file + " has no 'Memory Device' section",
                "--dimms reads this, with nothing in front of its lines: sudo dmidecode -t "
                "processor -t memory");
  }
  check_for_cuts(file, found, inventory.slots.size(), announced_slots);
  return inventory;
}

}  // namespace bytelane
