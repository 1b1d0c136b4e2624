#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "profile/report/report.hpp"
#include "views/style.hpp"

namespace bytelane::profile {

// In the style's format. `top` limits the objects, sites and diagnoses; without it a table fits one
// screen, and JSON and CSV hold them all.
[[nodiscard]] std::string render(const Style& style, const Report& report,
                                 std::optional<std::size_t> top);
// The JSON or the CSV of render().
[[nodiscard]] std::string where_for_programs(Format format, const Report& report,
                                             std::optional<std::size_t> top);
// One file that needs no network: the objects, and the source with its hot lines.
[[nodiscard]] std::string where_page(const Report& report);
// For flame-graph tools: "main;total_mass;[the data] 1234", in microseconds of waiting.
[[nodiscard]] std::string folded_stacks(const Report& report);

}  // namespace bytelane::profile
