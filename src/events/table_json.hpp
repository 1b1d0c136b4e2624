#pragma once

#include <nlohmann/json.hpp>

#include "events/tables.hpp"

namespace bytelane {

// What the entries of all hardware tables share.
[[nodiscard]] std::uint64_t table_number(std::string_view text);
[[nodiscard]] CpuMatch cpu_match_of(const nlohmann::json& entry);
[[nodiscard]] TableEvent table_event_of(const nlohmann::json& entry);

}  // namespace bytelane
