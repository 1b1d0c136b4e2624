#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/episodes.hpp"
#include "sources/nvlink/link_health.hpp"
#include "sources/nvlink/link_rows.hpp"

namespace bytelane {

// Follows one GPU's links through a run, and says what was wrong with them and when.
class LinkWatch {
 public:
  LinkWatch(const GpuPlan& gpu, const Thresholds& thresholds);

  // `rows` are the GPU's total and then its links. Rates are ignored in an interval that is too
  // short.
  void add(const Span& span, const GpuWindow& window, std::span<const LinkRow> rows,
           bool is_too_short);
  [[nodiscard]] std::vector<Finding> findings(const GpuWindow& run, bool is_timed) const;
  [[nodiscard]] const LinkHealth& health() const { return health_; }
  [[nodiscard]] LinkHealth& health() { return health_; }

 private:
  static constexpr int persistent_intervals = 3;

  void watch_traffic(const Span& span, std::span<const LinkRow> rows);
  [[nodiscard]] std::optional<double> share_of_siblings(std::size_t link,
                                                        std::span<const LinkRow> links,
                                                        bool to_same_peer) const;

  GpuPlan gpu_;
  Thresholds thresholds_;
  LinkHealth health_;
  EpisodeLog saturated_;
  EpisodeLog behind_same_peer_{persistent_intervals};
  EpisodeLog behind_other_peers_{persistent_intervals};
  EpisodeLog under_threshold_{persistent_intervals};
  EpisodeLog mostly_sending_{persistent_intervals};
  EpisodeLog mostly_receiving_{persistent_intervals};
};

}  // namespace bytelane
