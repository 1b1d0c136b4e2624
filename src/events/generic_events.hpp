#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/event_code.hpp"

// The events that the kernel names on every machine.
namespace bytelane {

struct GenericEvent {
  std::string name;
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::string description;
  std::string arm_alias;  // the same event in an Arm PMU's events/ directory
};

// Under their main names.
[[nodiscard]] std::vector<GenericEvent> generic_events();
// Under any of perf's names, in any letter case.
[[nodiscard]] std::optional<GenericEvent> find_generic_event(std::string_view name);

// Counts nanoseconds, in user and kernel mode alike whatever is excluded.
[[nodiscard]] bool is_clock(const EventCode& code);
// Would read zero with the kernel excluded.
[[nodiscard]] bool happens_only_in_kernel(const EventCode& code);

}  // namespace bytelane
