#include "analysis/plan.hpp"

namespace bytelane {

std::optional<Reason> first_unavailable_row(const Plan& plan) {
  for (const auto& row : plan.events) {
    if (row.unavailable) return row.unavailable;
  }
  for (const auto& row : plan.dram) {
    if (row.unavailable) return row.unavailable;
  }
  return std::nullopt;
}

}  // namespace bytelane
