#include "bench/disturbance.hpp"

#include <fmt/format.h>

#include <vector>

#include "base/units.hpp"

namespace bytelane {

std::string disturbance_in(const Conditions& conditions) {
  constexpr double one_tick_seconds = 0.01;  // steal is counted in these, so one proves nothing
  std::vector<std::string> signs;
  if (conditions.cpu_share < 0.9) {
    signs.push_back(fmt::format("a thread had its CPU only {} of the time",
                                format_percent(conditions.cpu_share)));
  }
  if (conditions.stolen_seconds > (0.05 * conditions.seconds) + one_tick_seconds) {
    signs.push_back(fmt::format("the hypervisor took {} of the time",
                                format_percent(conditions.stolen_seconds / conditions.seconds)));
  }
  if (conditions.spread > 0.1) {
    signs.push_back(
        fmt::format("the samples spread by {}", format_percent(conditions.spread.value_or(0))));
  }
  return fmt::format("{}", fmt::join(signs, ", "));
}

}  // namespace bytelane
