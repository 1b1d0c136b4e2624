#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

namespace bytelane::profile::agent {

// Tells how long the current loop will go on, from comparisons that close in on zero step by step.
class LoopBounds {
 public:
  void add_branch(std::uint64_t ip, std::int64_t difference, std::uint32_t step) {
    Run& run = runs_[(ip ^ (ip / 32)) % runs_.size()];
    if (run.ip != ip) {
      run = {.ip = ip, .difference = difference, .first_step = step, .last_step = step};
      return;
    }
    const auto change = static_cast<std::int64_t>(static_cast<std::uint64_t>(difference) -
                                                  static_cast<std::uint64_t>(run.difference));
    if (run.turns == 0 || change == run.change) {
      ++run.turns;
    } else if (run.turns == 1) {  // the first change was the jump from one run to the next
      run.earlier_run_step = run.first_step;
      run.first_step = run.last_step;
    } else {
      run.earlier_run_step = run.last_step;
      run.first_step = step;
      run.turns = 0;
    }
    run.change = change;
    run.difference = difference;
    run.last_step = step;
  }

  // The instructions left, for an access stream that began at `walk_step`; infinite if no bound was
  // seen. A stream that continues from one run of a loop into the next is not bounded by that loop.
  [[nodiscard]] double steps_left(std::uint32_t steps, std::uint32_t walk_step) const {
    double least = std::numeric_limits<double>::infinity();
    for (const Run& run : runs_) {
      if (run.turns < 2 || run.change == 0 || walk_step < run.earlier_run_step) continue;
      const double steps_per_turn = static_cast<double>(run.last_step - run.first_step) / run.turns;
      const double turns_left =
          -static_cast<double>(run.difference) / static_cast<double>(run.change);
      const bool is_still_turning = steps - run.last_step <= (2 * steps_per_turn) + 16;
      if (is_still_turning && turns_left >= 0) least = std::min(least, turns_left * steps_per_turn);
    }
    return least;
  }

 private:
  // A branch's latest iterations, in which its comparison changed by a constant amount.
  struct Run {
    std::uint64_t ip = 0;
    std::int64_t difference = 0;
    std::int64_t change = 0;
    std::uint32_t first_step = 0;
    std::uint32_t last_step = 0;
    std::uint32_t earlier_run_step = 0;  // the last of the run before
    std::uint32_t turns = 0;
  };

  std::array<Run, 32> runs_{};
};

}  // namespace bytelane::profile::agent
