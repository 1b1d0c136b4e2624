#pragma once

#include <string>

#include "bench/cycle_timing.hpp"
#include "views/style.hpp"

namespace bytelane {

[[nodiscard]] std::string render(const Style& style, const CycleTiming& timing);

}  // namespace bytelane
