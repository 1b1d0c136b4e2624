#pragma once

#include <array>
#include <vector>

#include "analysis/dram_watch.hpp"
#include "analysis/frame.hpp"
#include "analysis/link_watch.hpp"
#include "base/histogram.hpp"

namespace bytelane {

// Turns a run's windows into frames, and keeps what the summary needs of them: episodes and peaks.
class Timeline {
 public:
  // The plan must outlive it.
  explicit Timeline(const Plan& plan);

  [[nodiscard]] Frame interval(const Window& window, double end_seconds);
  // The mean of the runs, of which there is at least one.
  [[nodiscard]] Frame summary(const std::vector<Window>& runs) const;

 private:
  using LinkRates = std::array<Histogram, 5>;

  const Plan* plan_;
  DramWatch dram_;
  std::vector<LinkWatch> gpus_;
  std::vector<LinkRates> link_rates_;  // one for each row
  double previous_seconds_ = 0;
};

}  // namespace bytelane
