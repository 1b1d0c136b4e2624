#pragma once

#include <string_view>
#include <vector>

#include "events/controller_table.hpp"
#include "events/definition.hpp"
#include "system/machine.hpp"

namespace bytelane {

// Rank events are computed, since Intel's own lists of them have holes.
[[nodiscard]] std::vector<Definition> controller_definitions(const ControllerTable& table);
// For each core PMU, its table's events that have this role; all of them if `role` is empty.
[[nodiscard]] std::vector<Definition> core_definitions(const Machine& machine,
                                                       std::string_view role = {});

}  // namespace bytelane
