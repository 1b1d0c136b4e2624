#pragma once

#include "sources/core/event_rows.hpp"

// Events that need no counter: the run's length, and the resource usage of a command that ended.
namespace bytelane {

inline constexpr std::string_view duration_event = "duration_time";
inline constexpr std::string_view peak_memory_event = "peak-rss";
inline constexpr std::string_view huge_share_event = "huge-page-share";

// None for another name.
[[nodiscard]] std::optional<EventRowPlan> usage_row(std::string_view name, Scope scope,
                                                    bool has_command);
[[nodiscard]] Reading usage_reading(std::string_view name, const Window& window);

}  // namespace bytelane
