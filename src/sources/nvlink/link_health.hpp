#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "analysis/episodes.hpp"
#include "sources/nvlink/link_rows.hpp"

namespace bytelane {

// Follows whether one GPU answers, and its links' states and errors, through a run.
class LinkHealth {
 public:
  explicit LinkHealth(const GpuPlan& gpu);

  // `rows` are the GPU's total and then its links.
  void add(const Span& span, const GpuWindow& window, std::span<const LinkRow> rows);
  // A link that was seen to be active should stay so.
  void expect_active_links(const GpuSample& sample);
  // Of the GPU's total and then its links: tells ports that are unused from links that have failed.
  void mark_unused(std::span<LinkRow> rows) const;
  [[nodiscard]] std::vector<Finding> findings(const GpuWindow& run, bool is_timed) const;
  // Why the absence of findings proves nothing; empty if the links were seen.
  [[nodiscard]] std::string why_unchecked(const GpuWindow& run) const;

 private:
  static constexpr int silent_intervals = 3;

  void watch_states(const Span& span, const GpuWindow& window);
  void watch_errors(const Span& span, std::span<const LinkRow> rows);
  void watch_crc_rate(const Span& span, double errors);
  void watch_source(const Span& span, const GpuWindow& window, const LinkRow& total);
  [[nodiscard]] Finding error_finding(const Episode& episode, const GpuWindow& run,
                                      bool is_grave) const;

  GpuPlan gpu_;
  std::vector<bool> is_due_;  // of each link: it should be active
  int intervals_ = 0;
  double seconds_ = 0;
  int silent_for_intervals_ = 0;  // up to now
  std::string why_lost_;
  std::deque<std::pair<double, double>> recent_crc_errors_;  // when, and how many
  double recent_crc_sum_ = 0;
  double highest_crc_sum_ = 0;
  EpisodeLog lost_;
  EpisodeLog down_;
  EpisodeLog grave_errors_;
  EpisodeLog mild_errors_;
  EpisodeLog implausible_;
  EpisodeLog silent_{silent_intervals};
};

// In an episode, the member that stands for a GPU's total.
inline constexpr int whole_gpu = -1;

// With the episode's links as its place: "GPU 3 links 0-5".
[[nodiscard]] Finding with_links(Finding finding, int gpu, const Episode& episode);

}  // namespace bytelane
