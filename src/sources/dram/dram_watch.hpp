#pragma once

#include <set>

#include "analysis/episodes.hpp"
#include "sources/dram/dram_rows.hpp"

namespace bytelane {

// Follows DRAM through a run.
class DramWatch {
 public:
  void add(const Plan& plan, const Span& span, const std::vector<DramRow>& rows);
  // A channel that was busy, even before the judged part of the run, should not fall silent.
  void remember_rates(const std::vector<DramRow>& rows);
  [[nodiscard]] std::vector<Finding> findings(const Plan& plan, const std::vector<DramRow>& mean,
                                              double seconds) const;

  // If any interval exceeded the peak, the mean is not shown as a percentage of a limit.
  void withhold_shares(std::vector<DramRow>& mean) const;
  // Adds how long each row was saturated, which its mean does not show.
  void add_saturated_seconds(std::vector<DramRow>& mean) const;

 private:
  // Consecutive intervals that had the same finding.
  struct Streak {
    Finding finding;  // as of its last interval
    Span span;
    int intervals = 0;
  };
  using Streaks = std::map<std::pair<std::string, std::string>, Streak>;  // by code and place

  void add_saturation(const Span& span, const std::vector<DramRow>& rows);

  EpisodeLog saturated_;
  Streaks open_;
  Streaks lasting_;  // the latest of each kind that was long enough
  std::set<std::size_t> rows_above_peak_;
  // By row:
  std::vector<double> highest_rates_;
  std::vector<double> saturated_seconds_;
  bool has_intervals_ = false;
};

}  // namespace bytelane
