#include "sources/core/usage_events.hpp"

namespace bytelane {

std::optional<EventRowPlan> usage_row(std::string_view name, Scope scope, bool has_command) {
  EventRowPlan row{.name = std::string(name), .unit = "seconds", .is_usage = true};
  if (name == duration_event) {
    row.scope = scope;
    return row;
  }
  if (name == peak_memory_event) {
    row.unit = "bytes";
  } else if (name == huge_share_event) {
    row.unit = "fraction";
  } else if (name != "user_time" && name != "system_time") {
    return std::nullopt;
  }
  if (!has_command) {
    row.unavailable = {"it is known only for a command that stat runs and counts",
                       "'bytelane ps' shows the memory of running processes"};
  }
  return row;
}

Reading usage_reading(std::string_view name, const Window& window) {
  const auto whole = [](double value) { return Reading{.value = value, .running_fraction = 1}; };
  if (name == duration_event) return whole(window.seconds);
  if (!window.usage) return {.missing = Reason{"it is known only once the command has ended"}};
  const CommandUsage& usage = *window.usage;
  if (name == peak_memory_event) return whole(usage.peak_resident_bytes);
  if (name != huge_share_event)
    return whole(name == "user_time" ? usage.user_seconds : usage.system_seconds);
  if (usage.huge_shares == 0)
    return {.missing = Reason{"no sample was taken while its memory use was near the peak"}};
  Reading share = whole(usage.huge_share_sum / usage.huge_shares);
  share.method = Method::estimated;
  return share;
}

}  // namespace bytelane
