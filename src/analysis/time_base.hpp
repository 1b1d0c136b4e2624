#pragma once

#include <cstdint>

namespace bytelane {

// Saved output may not say how long it took. It then gives amounts or rates, never both.
enum class TimeBase : std::uint8_t { timed, amounts_only, rates_only };

}  // namespace bytelane
