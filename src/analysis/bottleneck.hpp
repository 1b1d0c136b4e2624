#pragma once

#include "analysis/gauges.hpp"

namespace bytelane {

// Of all the paths in a frame, the one nearest its limit, and those that could not be judged.
struct Bottleneck {
  struct Path {
    std::string name;
    double limit_bytes_per_second = 0;
    double share = 0;  // of the limit; in a summary, the mean
    double peak_share = 0;
    // In a summary, for how long it was measured. In an interval, for how long it has been nearest.
    double seconds = 0;
    double seconds_at_limit = 0;  // in an interval, without a break up to now
    bool is_estimate = false;
    bool includes_headers = false;
    bool has_limit_changed = false;  // in a summary, whose limit is the last
  };

  std::optional<Path> nearest;
  std::vector<std::string> not_measured;   // "DRAM", "PCIe (in part)"
  std::vector<std::string> without_limit;  // measured, but with no known limit
  std::vector<std::string> not_in_run;
};

// Follows every path's share of its limit through a run.
class BottleneckWatch {
 public:
  explicit BottleneckWatch(std::vector<std::string> left_out) : left_out_(std::move(left_out)) {}

  void add(const Frame& interval);
  // Gives the latest interval, or the summary, its Bottleneck. A run without paths has none.
  void mark(Frame& frame) const;

 private:
  struct Track {
    Bottleneck::Path latest;
    Bottleneck::Path whole_run;
    GaugeValue last_sample;
    int intervals = 0;
    int intervals_at_limit = 0;

    void add(const GaugeValue& now, double share, double seconds);
    // A burst, such as a program's start, says less than another path's high mean.
    [[nodiscard]] double lasting_seconds_at_limit() const;
  };

  [[nodiscard]] std::optional<std::size_t> nearest_of(bool is_of_run,
                                                      const std::vector<bool>& may_be) const;
  void name_gaps(const std::vector<GaugeValue>& values, Bottleneck& bottleneck) const;

  std::vector<std::string> left_out_;
  std::vector<Gauge> gauges_;
  std::vector<Track> tracks_;  // one for each gauge
  std::optional<std::size_t> nearest_;
  double seconds_as_nearest_ = 0;
};

}  // namespace bytelane
