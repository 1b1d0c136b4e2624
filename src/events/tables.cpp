#include "events/tables.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

using Json = nlohmann::json;

std::uint64_t number_of(std::string_view text) {
  const auto number = parse_unsigned(text);
  if (!number) throw bad_input("a hardware table holds '{}' where a number belongs", text);
  return *number;
}

std::vector<std::uint64_t> numbers_of(const Json& texts) {
  std::vector<std::uint64_t> numbers;
  for (const auto& text : texts) numbers.push_back(number_of(text.get<std::string>()));
  return numbers;
}

std::vector<int> ranges_of(const Json& entry, const char* key) {
  std::vector<int> numbers;
  for (const auto& range : entry.value(key, std::vector<std::string>{})) {
    const auto ends = split(range, '-');
    for (auto number = number_of(ends.front()); number <= number_of(ends.back()); ++number) {
      numbers.push_back(static_cast<int>(number));
    }
  }
  return numbers;
}

CpuMatch cpu_match_of(const Json& entry) {
  CpuMatch match{.vendor = entry.at("vendor"),
                 .models = ranges_of(entry, "models"),
                 .steppings = ranges_of(entry, "steppings")};
  if (entry.contains("family")) match.family = entry.at("family").get<int>();
  return match;
}

TableEvent event_of(const Json& entry) {
  return {.name = entry.at("name"),
          .config = number_of(entry.at("config").get<std::string>()),
          .description = entry.value("description", ""),
          .role = entry.value("role", "")};
}

RankEvents ranks_of(const Json& entry) {
  return {.count = entry.at("count"),
          .read = event_of(entry.at("read")),
          .write = event_of(entry.at("write")),
          .all_banks = number_of(entry.at("all_banks").get<std::string>()),
          .banks = numbers_of(entry.at("banks")),
          .bank_groups = numbers_of(entry.at("bank_groups"))};
}

ControllerTable controller_of(const Json& entry, const Json& file) {
  ControllerTable table{.name = entry.at("name"),
                        .cpu = cpu_match_of(entry),
                        .checked = entry.at("checked"),
                        .pmu = entry.at("pmu"),
                        .libpfm = entry.value("libpfm", ""),
                        .counters = entry.at("counters"),
                        .read = numbers_of(entry.at("read")),
                        .write = numbers_of(entry.at("write")),
                        .bytes_per_count = entry.at("bytes_per_count"),
                        .impossible_bytes_per_second = entry.at("impossible_bytes_per_second")};
  if (entry.contains("ranks")) {
    table.ranks = ranks_of(file.at("ranks").at(entry.at("ranks").get<std::string>()));
  }
  for (const auto& set : entry.value("event_sets", std::vector<std::string>{})) {
    for (const auto& event : file.at("event_sets").at(set)) table.events.push_back(event_of(event));
  }
  return table;
}

struct CoreFile {
  std::vector<CoreTable> cores;
  std::vector<std::pair<CpuMatch, std::string>> libpfm_names;
};

const CoreFile& core_file() {
  static const CoreFile parsed = [] {
    const Json file = Json::parse(cores_json);
    CoreFile tables;
    for (const auto& entry : file.at("cores")) {
      CoreTable table{.cpu = cpu_match_of(entry), .pmu = entry.value("pmu", "")};
      for (const auto& event : entry.at("events")) table.events.push_back(event_of(event));
      for (const auto& event : file.at("vendor_events").value(table.cpu.vendor, Json::array())) {
        table.events.push_back(event_of(event));
      }
      tables.cores.push_back(std::move(table));
    }
    for (const auto& entry : file.at("libpfm")) {
      tables.libpfm_names.emplace_back(cpu_match_of(entry), entry.at("name").get<std::string>());
    }
    return tables;
  }();
  return parsed;
}

}  // namespace

bool CpuMatch::matches(const CpuIdentity& cpu) const {
  const auto allows = [](const std::vector<int>& list, int value) {
    return list.empty() || std::ranges::count(list, value) > 0;
  };
  return vendor == cpu.vendor && (!family || family == cpu.family) && allows(models, cpu.model) &&
         allows(steppings, std::max(cpu.stepping, 0));
}

const std::vector<ControllerTable>& controller_tables() {
  static const std::vector<ControllerTable> parsed = [] {
    const Json file = Json::parse(controllers_json);
    std::vector<ControllerTable> tables;
    for (const auto& entry : file.at("controllers")) tables.push_back(controller_of(entry, file));
    return tables;
  }();
  return parsed;
}

const ControllerTable* controller_table_for(const CpuIdentity& cpu) {
  for (const auto& table : controller_tables()) {
    if (table.cpu.matches(cpu)) return &table;
  }
  return nullptr;
}

const CoreTable* core_table_for(const CpuIdentity& cpu, std::string_view pmu) {
  for (const auto& table : core_file().cores) {
    if (table.cpu.matches(cpu) && (table.pmu.empty() || table.pmu == pmu)) return &table;
  }
  return nullptr;
}

std::string libpfm_core_name(const CpuIdentity& cpu) {
  for (const auto& [match, name] : core_file().libpfm_names) {
    if (match.matches(cpu)) return name;
  }
  return {};
}

}  // namespace bytelane
