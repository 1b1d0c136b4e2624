#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/plan.hpp"
#include "base/text.hpp"
#include "perf_text/perf_line.hpp"

namespace bytelane {

// "uncore_imc_0/cas_count_read/u" and "cas_count_read [uncore_imc_0]", taken apart.
struct PerfEventName {
  explicit PerfEventName(const std::string& event);

  std::string pmu;
  std::string name;
  std::string modifiers;
};

// One event at one place, which perf prints once in each interval.
struct PerfSource {
  PerfCount first;
  int repeat = 0;  // an event that was asked for twice must not be added to itself
  double sum = 0;
  bool was_counted = false;

  // Snapshots hold integers, so values are stored in fixed point, with the finest step that fits.
  [[nodiscard]] double steps_per_unit() const;
  // Gives it a counter in which one of perf's units is worth `factor`, and returns its index.
  std::size_t add_counter(Plan& plan, double factor);

  // Filled in with the plan.
  std::vector<std::size_t> counters;
  std::string kind_of_core;         // its PMU, if it counts a task on a CPU with several kinds
  std::optional<std::size_t> pool;  // the source that adds up those kinds
};

[[nodiscard]] inline Error two_units(const PerfCount& count) {
  return bad_input("perf's output gives {} in '{}' and in another unit", printable(count.event),
                   printable(count.unit));
}

[[nodiscard]] inline Finding perf_note(const char* code, std::string evidence,
                                       std::string advice = {}) {
  return {code, Severity::note, "perf's output", std::move(evidence), std::move(advice)};
}

class PerfSources {
 public:
  void start_interval() { ++interval_; }
  // Adds it if it is new. Throws Error if there are too many.
  [[nodiscard]] std::size_t index_of(const PerfCount& count);

  std::vector<PerfSource> all;

 private:
  struct Repeats {
    std::vector<std::size_t> indices;
    std::size_t interval = 0;
    std::size_t seen = 0;  // in that interval
  };
  std::unordered_map<std::string, Repeats> by_name_;
  std::size_t interval_ = 0;
};

}  // namespace bytelane
