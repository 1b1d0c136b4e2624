#include "sources/dram/dimms/dmi_sections.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

struct DmiTitle {
  DmiSection::Kind kind;
  int type;
  std::string_view text;
};

constexpr std::array<DmiTitle, 3> dmi_titles{
    {{DmiSection::Kind::processor, 4, "Processor Information"},
     {DmiSection::Kind::memory_array, 16, "Physical Memory Array"},
     {DmiSection::Kind::memory_device, 17, "Memory Device"}}};

// clang-format off
constexpr auto read_dmi_keys = std::to_array<std::string_view>({
    "Socket Designation", "Manufacturer", "ID", "Signature", "Version", "Status",
    "Use", "Number Of Devices",
    "Data Width", "Size", "Locator", "Bank Locator", "Type", "Speed", "Serial Number", "Rank",
    "Configured Memory Speed", "Configured Clock Speed", "Memory Technology"});

// What dmidecode says of itself and of the table.
constexpr auto dmi_remarks = std::to_array<std::string_view>({
    "# dmidecode [0-9]*", "# SMBIOS *", "# fully supported by *", "Getting SMBIOS data *",
    "Reading SMBIOS/DMI data *", "Scanning * for entry point.", "Found SMBIOS entry point *",
    "SMBIOS * present.", "SMBIOS version fixup *", "Legacy DMI * present.",
    "* structures occupying * bytes.", "Table at 0x*", "Wrong DMI structures *",
    "Invalid entry length *"});
// clang-format on

// The key of "Key: value", or of "Key:" above a list. Empty for other lines.
std::string_view dmi_key(std::string_view line) {
  const auto colon = line.find(':');
  if (colon == std::string_view::npos) return {};
  const std::string_view key = line.substr(0, colon);
  if (std::ranges::count(read_dmi_keys, key) > 0) return key;
  const bool is_spaced = colon + 1 == line.size() || line[colon + 1] == ' ';
  return is_spaced && key.find_first_of("@$>=~") == std::string_view::npos ? key : "";
}

// "Handle 0x0011, DMI type 17, 92 bytes". Without the comma, the number may be cut.
std::optional<int> dmi_type_in(std::string_view handle) {
  const auto parts = split(handle, ',');
  constexpr std::string_view mark = " DMI type ";
  if (parts.size() < 3 || !parts[1].starts_with(mark)) return std::nullopt;
  return parse_int(parts[1].substr(mark.size()));
}

// Indentation does not survive pasting, so lines are told by their form and their neighbours.
class DmiReader {
 public:
  void add(const PastedLine& line, const PastedLine* next) {
    if (line.follows_gap) pending_gap_ = line;
    const auto* const title = std::ranges::find(dmi_titles, line.text, &DmiTitle::text);
    if (line.text.starts_with("Handle 0x")) {
      add_handle(line);
    } else if (title != dmi_titles.end()) {
      add_title(line, *title);
    } else if (!add_remark(line) && !add_to_section(line, next)) {
      found_.passed_over.add(line);
    }
    if (line.precedes_gap && next == nullptr) pending_gap_ = line;
  }

  DmiSections finish() {
    settle_gap_between_sections();
    found_.ends_in_slot = is_in_slot();
    found_.ends_near_memory = !type_ || (*type_ >= 16 && *type_ <= 20);
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_in_slot() const {
    return is_open_ && found_.sections.back().kind == DmiSection::Kind::memory_device;
  }

  [[nodiscard]] bool follows_own_line(const PastedLine& line) const {
    return last_number_ > 0 && line.number == last_number_ + 1;
  }

  void add_handle(const PastedLine& line) {
    settle_gap_between_sections();
    has_started_ = awaits_title_ = true;
    is_open_ = is_in_list_ = false;
    handle_ = line.text;
    type_ = dmi_type_in(line.text);
    last_number_ = line.number;
    // Open the section now, so that a slot is kept even if its title line is missing.
    const auto* const title = std::ranges::find(dmi_titles, type_.value_or(0), &DmiTitle::type);
    if (title != dmi_titles.end()) open(line, *title);
  }

  void add_title(const PastedLine& line, const DmiTitle& title) {
    if (!awaits_title_) settle_gap_between_sections();
    if (!awaits_title_ || !is_open_) open(line, title);
    found_.sections.back().title = line;
    has_started_ = true;
    awaits_title_ = is_in_list_ = false;
    last_number_ = line.number;
  }

  void open(const PastedLine& line, const DmiTitle& title) {
    found_.sections.push_back({title.kind, line, std::exchange(handle_, {})});
    type_ = title.type;
    is_open_ = true;
  }

  bool add_remark(const PastedLine& line) {
    if (line.text == "End Of Table") {
      settle_gap_between_sections();
      found_.is_unfinished_table = is_open_ = awaits_title_ = false;
      type_ = 127;
      return true;
    }
    if (line.text.starts_with("Table at 0x")) found_.is_unfinished_table = true;
    // Before the first line of a run, nothing of it can be missing.
    if (line.text.starts_with("# dmidecode ") && !has_started_) pending_gap_.reset();
    return !follows_own_line(line) &&
           std::ranges::any_of(dmi_remarks, [&](std::string_view remark) {
             return matches_glob(remark, line.text);
           });
  }

  // Returns whether the line is dmidecode's.
  bool add_to_section(const PastedLine& line, const PastedLine* next) {
    const std::string_view key = dmi_key(line.text);
    store(key, line);
    const bool is_adjacent = follows_own_line(line);
    const bool is_title = awaits_title_
                              ? !is_open_
                              : key.empty() && !is_adjacent && next != nullptr &&
                                    next->number == line.number + 1 && !dmi_key(next->text).empty();
    const bool is_free_form = is_adjacent && (is_in_list_ || !is_open_);
    const bool is_value = has_started_ && !key.empty() && line.text.front() != '#';
    if (!is_title && !is_free_form && !is_value) return false;
    if (!key.empty()) {
      // Dots among the lines of a section that is not read are part of it.
      if (pending_gap_ && is_open_) note_gap();
      pending_gap_.reset();
      is_in_list_ = line.text.ends_with(':');
    }
    awaits_title_ = awaits_title_ && is_open_ && found_.sections.back().lines.empty();
    last_number_ = line.number;
    return true;
  }

  void store(std::string_view key, const PastedLine& line) {
    if (key == "Locator" && (!is_in_slot() || found_.sections.back().lines.contains(key))) {
      throw line.refusal("this slot has no 'Memory Device' line above it",
                         "give dmidecode's output whole, with nothing in front of its lines");
    }
    if (is_open_ && std::ranges::count(read_dmi_keys, key) > 0)
      found_.sections.back().lines.emplace(key, line);
  }

  void note_gap() {
    if (!found_.gap) found_.gap = pending_gap_;
  }

  void settle_gap_between_sections() {
    // dmidecode prints dots for the unprintable characters of a list's strings.
    const bool is_harmless = !is_open_ && (is_in_list_ || type_ == 127);
    if (pending_gap_ && !is_harmless) {
      note_gap();
      const int type = type_.value_or(0);
      if (!has_started_ || type == 4 || (type >= 16 && type <= 20))
        found_.has_gap_near_memory = true;
    }
    pending_gap_.reset();
  }

  DmiSections found_;
  std::string_view handle_;
  std::optional<int> type_;  // of the section that the lines are in
  std::optional<PastedLine> pending_gap_;
  std::size_t last_number_ = 0;  // of dmidecode's own lines
  bool has_started_ = false;
  bool awaits_title_ = false;
  bool is_open_ = false;  // the lines belong to the last of the sections found
  bool is_in_list_ = false;
};

}  // namespace

std::string_view DmiSection::operator[](std::string_view key) const {
  const auto line = lines.find(key);
  return line == lines.end() ? "" : trim(line->second.text.substr(key.size() + 1));
}

DmiSections dmi_sections(std::string_view file, std::string_view text) {
  const auto lines = pasted_lines(file, text);
  DmiReader reader;
  for (std::size_t at = 0; at < lines.size(); ++at)
    reader.add(lines[at], at + 1 < lines.size() ? &lines[at + 1] : nullptr);
  return reader.finish();
}

}  // namespace bytelane
