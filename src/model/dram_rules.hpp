#pragma once

#include <cstdint>
#include <vector>

#include "bytelane/dram_model.hpp"

namespace bytelane::model {

inline constexpr unsigned command_kinds = static_cast<unsigned>(DramCommandKind::refresh) + 1;

// Whom a command holds back.
enum class RuleScope : std::uint8_t { bank, group, rank, other_ranks };

// After `earlier`, no `later` may go to the same scope for `gap_clocks`.
struct TimingRule {
  RuleScope scope;
  DramCommandKind earlier;
  DramCommandKind later;
  unsigned gap_clocks;
  DramLoss loss;
  bool from_fourth_last = false;  // counts from three `earlier`s before this one, as tFAW does
};

[[nodiscard]] std::vector<TimingRule> timing_rules(const DramDevice& device);

}  // namespace bytelane::model
