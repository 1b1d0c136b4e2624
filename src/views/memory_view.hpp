#pragma once

#include "diagnose/memory_layout.hpp"
#include "events/controller_table.hpp"
#include "views/json.hpp"
#include "views/style.hpp"

namespace bytelane {

[[nodiscard]] Json memory_json(const MemoryLayout& layout);
[[nodiscard]] std::string memory_text(const Style& style, const MemoryLayout& layout,
                                      bool with_slots);
// `list --controllers`
[[nodiscard]] std::string render(const Style& style, const std::vector<ControllerTable>& tables);

}  // namespace bytelane
