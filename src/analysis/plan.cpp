#include "analysis/plan.hpp"

namespace bytelane {

std::optional<Reason> first_unavailable_row(const Plan& plan) {
  for (const auto& row : plan.events) {
    if (row.unavailable) return row.unavailable;
  }
  for (const auto& row : plan.dram) {
    if (row.unavailable) return row.unavailable;
  }
  for (const auto& gpu : plan.nvlink.gpus) {
    if (gpu.unavailable) return gpu.unavailable;
  }
  return plan.nvlink.unavailable;
}

std::optional<Reason> first_refusal(const Plan& plan) {
  for (const auto& counter : plan.counters) {
    if (counter.refused) return counter.refused;
  }
  return first_unavailable_row(plan);
}

}  // namespace bytelane
