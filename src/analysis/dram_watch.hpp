#pragma once

#include "analysis/dram_rows.hpp"
#include "analysis/episodes.hpp"

namespace bytelane {

// Follows DRAM through a run. Saturation comes in episodes; the rest is judged on the mean.
class DramWatch {
 public:
  void add(const Span& span, const std::vector<DramRow>& rows);
  [[nodiscard]] std::vector<Finding> findings(const Plan& plan, const std::vector<DramRow>& mean,
                                              double seconds) const;

 private:
  EpisodeLog saturated_;
  bool has_intervals_ = false;
};

}  // namespace bytelane
