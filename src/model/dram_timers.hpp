#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "bytelane/dram_model.hpp"

namespace bytelane::model {

inline constexpr unsigned command_kinds = static_cast<unsigned>(DramCommandKind::refresh) + 1;

// Which banks a command delays.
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

// A clock and the rule that demands it, in one word, so that a maximum carries its reason along.
class Deadline {
 public:
  Deadline() = default;
  Deadline(std::uint64_t clock, DramLoss loss)
      : packed_((clock << 8U) | static_cast<std::uint64_t>(loss)) {}

  [[nodiscard]] std::uint64_t clock() const { return packed_ >> 8U; }
  [[nodiscard]] DramLoss loss() const { return static_cast<DramLoss>(packed_ & 0xffU); }
  [[nodiscard]] friend Deadline later_of(Deadline left, Deadline right) {
    left.packed_ = std::max(left.packed_, right.packed_);
    return left;
  }

 private:
  std::uint64_t packed_ = 0;
};

// When the rule table next allows each command at each bank of one channel. Banks are numbered
// through the groups and ranks.
class CommandTimers {
 public:
  // Where the deadlines of one bank, its group and its rank start.
  using Slots = std::array<std::uint32_t, 3>;

  CommandTimers(const DramDevice& device, unsigned ranks);

  [[nodiscard]] Slots slots_of(unsigned bank) const;

  [[nodiscard]] Deadline earliest(const Slots& slots, DramCommandKind kind) const {
    const Deadline* const of_kind = &deadlines_[static_cast<unsigned>(kind)];
    return later_of(of_kind[slots[0]], later_of(of_kind[slots[1]], of_kind[slots[2]]));
  }

  void record(const Slots& slots, unsigned rank, DramCommandKind kind, std::uint64_t clock);

 private:
  struct RulesAfter {
    std::vector<TimingRule> plain;
    std::vector<TimingRule> other_ranks;
    std::vector<TimingRule> windowed;
  };

  // The clocks of a rank's last four activates.
  struct ActivateWindow {
    std::array<std::uint64_t, 4> clocks{};
    std::size_t oldest = 0;
    bool is_full = false;
  };

  void postpone(std::uint32_t slot, const TimingRule& rule, std::uint64_t from_clock) {
    Deadline& deadline = deadlines_[slot + static_cast<unsigned>(rule.later)];
    deadline = later_of(deadline, {from_clock + rule.gap_clocks, rule.loss});
  }

  unsigned ranks_;
  unsigned groups_;  // of all ranks
  unsigned banks_per_group_;
  std::array<RulesAfter, command_kinds> rules_after_;
  std::vector<Deadline> deadlines_;  // ranks, then groups, then banks
  std::vector<ActivateWindow> windows_;
};

}  // namespace bytelane::model
