#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

// data/arm_cores.json, parsed on first use. docs/arm.md describes its fields.
namespace bytelane {

extern const std::string_view arm_cores_json;

struct ArmEvent {
  std::string name;
  std::uint64_t code = 0;
  std::string description;
};

struct ArmCore {
  std::string name;
  std::uint64_t id = 0;  // implementer and part: 0x41c07
  std::string pmu;
  std::string compatible;  // of its PMU's device-tree node
  bool tells_modes_apart = true;
  std::vector<ArmEvent> common_events;  // for a kernel that lists none
  std::vector<ArmEvent> own_events;     // which no kernel lists
  // Events that the kernel lists and the core never counts, each with its nearest, if any.
  std::map<std::string, std::string> lacks;
};

// These give null where the table has no such entry.
[[nodiscard]] const ArmCore* arm_core_with_id(std::uint64_t id);
[[nodiscard]] const ArmCore* arm_core_of_pmu(std::string_view pmu);
[[nodiscard]] const ArmEvent* common_arm_event(std::string_view name);
[[nodiscard]] const ArmEvent* arm_event_of_pmu(std::string_view pmu, std::string_view name);

[[nodiscard]] bool is_arm_core_pmu(std::string_view pmu);
// An Arm PMU opens any code, and reads zero for one that the core lacks.
[[nodiscard]] std::optional<Reason> why_core_lacks(std::string_view pmu, std::string_view event);
// Why the PMU refuses :u and :k, if it does.
[[nodiscard]] std::optional<std::string> why_no_modes(std::string_view pmu);

}  // namespace bytelane
