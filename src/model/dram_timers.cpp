#include "model/dram_timers.hpp"

namespace bytelane::model {

CommandTimers::CommandTimers(const DramDevice& device, unsigned ranks)
    : ranks_(ranks),
      groups_(ranks * device.bank_groups),
      banks_per_group_(device.banks_per_group),
      deadlines_(std::size_t{ranks + groups_ + (ranks * device.banks())} * command_kinds),
      windows_(ranks) {
  for (const TimingRule& rule : timing_rules(device)) {
    RulesAfter& after = rules_after_.at(static_cast<std::size_t>(rule.earlier));
    if (rule.from_fourth_last) {
      after.windowed.push_back(rule);
    } else if (rule.scope != RuleScope::other_ranks) {
      after.plain.push_back(rule);
    } else if (ranks > 1) {
      after.other_ranks.push_back(rule);
    }
  }
}

CommandTimers::Slots CommandTimers::slots_of(unsigned bank) const {
  const unsigned group = bank / banks_per_group_;
  const unsigned rank = group / (groups_ / ranks_);
  return {(ranks_ + groups_ + bank) * command_kinds, (ranks_ + group) * command_kinds,
          rank * command_kinds};
}

void CommandTimers::record(const Slots& slots, unsigned rank, DramCommandKind kind,
                           std::uint64_t clock) {
  const RulesAfter& after = rules_after_[static_cast<std::size_t>(kind)];
  for (const TimingRule& rule : after.plain) {
    postpone(slots[static_cast<std::size_t>(rule.scope)], rule, clock);
  }
  for (const TimingRule& rule : after.other_ranks) {
    for (unsigned other = 0; other < ranks_; ++other) {
      if (other != rank) postpone(other * command_kinds, rule, clock);
    }
  }
  if (after.windowed.empty()) return;
  auto& [clocks, oldest, is_full] = windows_[rank];
  clocks[oldest] = clock;
  oldest = (oldest + 1) % clocks.size();
  is_full = is_full || oldest == 0;
  if (!is_full) return;
  for (const TimingRule& rule : after.windowed) {
    postpone(rank * command_kinds, rule, clocks[oldest]);
  }
}

}  // namespace bytelane::model
