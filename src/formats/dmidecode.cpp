#include <algorithm>
#include <array>
#include <map>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "formats/dimms.hpp"
#include "formats/pasted_text.hpp"

namespace bytelane {
namespace {

// A title and the "Key: value" lines under it. Indentation does not survive pasting.
struct DmiSection {
  PastedLine title;
  std::string_view handle;  // its line; empty with -q
  std::map<std::string_view, std::string_view> values;

  [[nodiscard]] std::string_view operator[](std::string_view key) const {
    const auto value = values.find(key);
    return value == values.end() ? "" : value->second;
  }

  // "2400 MT/s"; none for "Unknown". Older versions call the same number MHz.
  [[nodiscard]] std::optional<int> number(std::string_view key) const {
    const auto parts = words((*this)[key]);
    const auto value = parts.empty() ? std::nullopt : parse_int(parts[0]);
    return value > 0 && value <= 1'000'000 ? value : std::nullopt;
  }
};

std::vector<DmiSection> dmi_sections(const std::string& file, std::string_view text) {
  static constexpr std::array<std::string_view, 3> titles{"Memory Device", "Processor Information",
                                                          "Physical Memory Array"};
  std::vector<DmiSection> sections;
  std::string_view handle;
  bool is_open = false;
  for (const PastedLine& line : pasted_lines(file, text, {"dmidecode"})) {
    if (line.follows_gap) {
      throw line.refusal("lines are left out before this one, and with them maybe DIMMs");
    }
    const auto colon = line.text.find(':');
    if (std::ranges::count(titles, line.text) > 0) {
      sections.push_back({line, std::exchange(handle, {})});
      is_open = true;
    } else if (line.text.starts_with("Handle 0x")) {
      handle = line.text;
      is_open = false;
    } else if (is_open && colon != std::string_view::npos) {
      // A cut number is a plausible one, but has lost its unit.
      const auto value = trim(line.text.substr(colon + 1));
      const bool is_cut = line.is_last && contains(line.text, "Speed") && parse_int(value);
      if (!is_cut) sections.back().values.emplace(line.text.substr(0, colon), value);
    }
  }
  return sections;
}

// Two runs saved into one file, or -t options that overlap, give a section twice.
std::vector<DmiSection> without_repeats(std::vector<DmiSection> sections) {
  std::map<std::array<std::string_view, 3>, std::string_view> serial_numbers;
  std::erase_if(sections, [&](const DmiSection& section) {
    if (section.handle.empty()) return false;
    const auto [first, is_new] = serial_numbers.try_emplace(
        {section.handle, section["Locator"], section["Socket Designation"]},
        section["Serial Number"]);
    if (first->second != section["Serial Number"]) {
      throw section.title.refusal("a second machine starts here", "give one machine at a time");
    }
    return !is_new;
  });
  return sections;
}

// Only a whole table says where it starts and ends; the output of -t does not.
bool is_unfinished_table(std::string_view text) {
  return contains(text, "Table at 0x") && !contains(text, "End Of Table");
}

bool ends_among_memory_sections(std::string_view text) {
  const auto last = text.rfind("DMI type ");
  if (last == std::string_view::npos) return false;
  const auto type = parse_int(split(text.substr(last + 9, 4), ',').front());
  return !type || *type <= 2 || (*type >= 16 && *type <= 20);  // the first two are cut numbers
}

// Its GB are GiB.
std::optional<std::uint64_t> dmi_size(std::string_view text) {
  const auto parts = words(text);
  if (parts.size() != 2) return std::nullopt;
  return parse_size_bytes(fmt::format("{}{}iB", parts[0], parts[1][0] == 'k' ? 'K' : parts[1][0]));
}

Dimm dimm_in(const DmiSection& section) {
  if (!section.values.contains("Size") || !section.values.contains("Locator")) {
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
  if (contains(section["Type"], "DDR")) dimm.type = section["Type"];
  dimm.size_bytes = dmi_size(size);
  dimm.data_bits = section.number("Data Width");
  dimm.ranks = section.number("Rank");
  dimm.rated_megatransfers = section.number("Speed");
  dimm.configured_megatransfers = section.number("Configured Memory Speed");
  if (!dimm.configured_megatransfers)
    dimm.configured_megatransfers = section.number("Configured Clock Speed");
  return dimm;
}

// "Signature: Type 0, Family 6, Model 79, Stepping 1"
CpuIdentity cpu_in(const DmiSection& section) {
  CpuIdentity cpu{.name = std::string(section["Version"])};
  const std::string maker = fmt::format("{} {}", section["Manufacturer"], cpu.name);
  if (contains(maker, "Intel")) cpu.vendor = intel_vendor;
  if (contains(maker, "AMD") || contains(maker, "Advanced Micro")) cpu.vendor = amd_vendor;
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

}  // namespace

bool names_dram(std::string_view type_or_technology) {
  const std::string name = lower_case(type_or_technology);
  return std::ranges::none_of(
      std::array{"flash", "rom", "non-volatile", "nvdimm", "persistent", "optane"},
      [&](const char* other) { return contains(name, other); });
}

DimmInventory parse_dmidecode(const std::string& file, std::string_view text) {
  DimmInventory inventory;
  std::int64_t announced_slots = 0;
  for (const DmiSection& section : without_repeats(dmi_sections(file, text))) {
    if (section.title.text == "Memory Device") {
      inventory.slots.push_back(dimm_in(section));
    } else if (section.title.text == "Physical Memory Array") {
      if (section["Use"] == "System Memory")
        announced_slots += section.number("Number Of Devices").value_or(0);
    } else {
      ++inventory.cpu_sockets;
      if (section["Status"].starts_with("Unpopulated")) continue;
      if (inventory.filled_cpu_sockets++ == 0) inventory.cpu = cpu_in(section);
    }
  }
  if (inventory.slots.empty()) {
    throw Error(ErrorKind::bad_input, file + " has no 'Memory Device' section",
                "--dimms reads this, with nothing in front of its lines: sudo dmidecode -t "
                "processor -t memory");
  }
  // Firmware may list fewer slots than it announces, so only a text that shows its cut is refused.
  if (std::ssize(inventory.slots) < announced_slots &&
      (is_unfinished_table(text) ||
       !contains(text.substr(text.rfind("Memory Device")), "Handle 0x"))) {
    throw bad_input("{} ends after {} of its {} slots", file, inventory.slots.size(),
                    announced_slots);
  }
  inventory.may_lack_slots = is_unfinished_table(text) && ends_among_memory_sections(text);
  return inventory;
}

}  // namespace bytelane
