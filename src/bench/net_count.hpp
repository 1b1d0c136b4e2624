#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/window.hpp"
#include "bench/selftest.hpp"
#include "system/kernel.hpp"
#include "system/machine.hpp"

// Counts a known load, and subtracts the background that is counted without it.
namespace bytelane {

inline constexpr int trial_count = 7;

struct Load {
  std::function<void()> prepare;  // outside the window
  std::function<void()> run;
};

// Each trial is the load, then a quiet window of the same length.
struct Trials {
  Plan plan;
  std::vector<Window> loaded;
  std::vector<Window> quiet;
};

// One value a trial, or the reason that there are none.
struct Series {
  std::vector<double> net = std::vector<double>(trial_count);
  std::vector<double> background = std::vector<double>(trial_count);
  double running_fraction = 1;
  std::optional<Reason> missing;

  void add(const Series& other);
};

[[nodiscard]] Trials run_trials(Kernel& kernel, const Machine& machine, Plan plan,
                                const Load& load);
[[nodiscard]] Series series_of(const Trials& trials, std::span<const std::size_t> counters);
[[nodiscard]] NetCount summarise(const Series& series);
[[nodiscard]] Verdict judge(const NetCount& count, double expected, const Band& band);

}  // namespace bytelane
