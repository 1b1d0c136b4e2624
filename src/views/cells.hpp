#pragma once

#include <optional>

#include "analysis/status.hpp"
#include "views/table.hpp"

namespace bytelane {

// In GB/s, or GB for bytes; "-" for none.
[[nodiscard]] Cell rate_cell(const std::optional<double>& bytes_per_second);
[[nodiscard]] Cell status_cell(Status status);
// In place of the status of a port that has nothing connected.
[[nodiscard]] Cell unused_cell();

}  // namespace bytelane
