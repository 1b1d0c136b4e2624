#include "events/arm_cores.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "system/machine.hpp"

namespace bytelane {
namespace {

struct ArmFile {
  std::vector<ArmEvent> common_events;
  std::vector<ArmCore> cores;
};

std::uint64_t hex_field(const nlohmann::json& entry, const char* key) {
  const auto number = parse_hex(entry.at(key).get<std::string>());
  if (!number) throw bad_input("the table of Arm cores holds a '{}' that is no number", key);
  return *number;
}

std::vector<ArmEvent> arm_events_of(const nlohmann::json& entries) {
  std::vector<ArmEvent> events;
  for (const auto& entry : entries) {
    events.push_back({entry.at("name"), hex_field(entry, "code"), entry.at("description")});
  }
  return events;
}

ArmCore arm_core_of(const nlohmann::json& entry, const std::vector<ArmEvent>& common_events) {
  ArmCore core{.name = entry.at("name"),
               .id = hex_field(entry, "id"),
               .pmu = entry.at("pmu"),
               .compatible = entry.at("compatible"),
               .tells_modes_apart = entry.at("tells_modes_apart")};
  if (entry.contains("events")) core.own_events = arm_events_of(entry.at("events"));
  if (entry.contains("lacks")) entry.at("lacks").get_to(core.lacks);
  const auto codes = parse_number_list(entry.at("common_codes").get<std::string>());
  for (const auto& event : common_events) {
    if (codes && std::ranges::binary_search(*codes, static_cast<int>(event.code))) {
      core.common_events.push_back(event);
    }
  }
  return core;
}

const ArmFile& arm_file() {
  static const ArmFile parsed = [] {
    const auto json = nlohmann::json::parse(arm_cores_json);
    ArmFile file{.common_events = arm_events_of(json.at("common_events"))};
    for (const auto& entry : json.at("cores")) {
      file.cores.push_back(arm_core_of(entry, file.common_events));
    }
    return file;
  }();
  return parsed;
}

template <typename Entry, typename Key, typename Field>
const Entry* entry_with(const std::vector<Entry>& entries, const Key& key, Field field) {
  const auto found = std::ranges::find(entries, key, field);
  return found == entries.end() ? nullptr : &*found;
}

}  // namespace

const ArmCore* arm_core_with_id(std::uint64_t id) {
  return entry_with(arm_file().cores, id, &ArmCore::id);
}

const ArmCore* arm_core_of_pmu(std::string_view pmu) {
  if (!is_arm_core_pmu(pmu)) return nullptr;
  return entry_with(arm_file().cores, plain_pmu_name(pmu), &ArmCore::pmu);
}

const ArmEvent* common_arm_event(std::string_view name) {
  return entry_with(arm_file().common_events, lower_case(name), &ArmEvent::name);
}

const ArmEvent* arm_event_of_pmu(std::string_view pmu, std::string_view name) {
  if (const ArmCore* core = arm_core_of_pmu(pmu)) {
    if (const auto* own = entry_with(core->own_events, lower_case(name), &ArmEvent::name)) {
      return own;
    }
  }
  return is_arm_core_pmu(pmu) ? common_arm_event(name) : nullptr;
}

bool is_arm_core_pmu(std::string_view pmu) { return equal_ignoring_case(pmu.substr(0, 4), "armv"); }

std::optional<Reason> why_core_lacks(std::string_view pmu, std::string_view event) {
  const ArmCore* core = arm_core_of_pmu(pmu);
  if (core == nullptr) return std::nullopt;
  const auto lacked = core->lacks.find(lower_case(event));
  if (lacked == core->lacks.end()) return std::nullopt;
  const auto& [name, nearest] = *lacked;
  return Reason{fmt::format("the {} does not implement {}, which would read zero{}", core->name,
                            name, nearest.empty() ? "" : "; the closest event is " + nearest)};
}

std::optional<std::string> why_no_modes(std::string_view pmu) {
  const ArmCore* core = arm_core_of_pmu(pmu);
  if (core == nullptr || core->tells_modes_apart) return std::nullopt;
  return fmt::format("the {}'s PMU cannot tell user space from the kernel", core->name);
}

}  // namespace bytelane
