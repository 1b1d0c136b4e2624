#pragma once

#include <memory>
#include <vector>
#include "analysis/bottleneck.hpp"
#include "analysis/source.hpp"

namespace bytelane {

// Turns a run's snapshots into frames, live or replayed, and keeps what its summary needs.
class Timeline {
 public:
  // The plan must outlive it. Times count from the first snapshot, unless `origin` is set.
  explicit Timeline(const Plan& plan, bool follows_episodes = true);

  // The interval since the snapshot before, if there was one.
  std::optional<Frame> add(Snapshot snapshot);
  // Leaves that interval out of the run.
  void skip(Snapshot snapshot);
  // The interval that the snapshot would end.
  [[nodiscard]] std::optional<Span> span_to(const Snapshot& snapshot) const;
  // The sum of the intervals so far; none before the first.
  [[nodiscard]] const std::optional<Window>& total() const { return total_; }
  // The mean of the runs, of which there is at least one.
  [[nodiscard]] Frame summary(const std::vector<Window>& runs) const;
  // Of this run so far, which has at least one interval.
  [[nodiscard]] Frame summary() const { return summary({total_.value_or(Window{})}); }

  std::optional<Nanoseconds> origin;

 private:
  void go_on_from(Snapshot snapshot);

  const Plan* plan_;
  bool follows_episodes_;
  Frame blank_;
  std::vector<std::unique_ptr<Judge>> judges_;
  std::optional<BottleneckWatch> bottleneck_;
  std::optional<Snapshot> previous_;
  std::optional<Window> total_;
  double previous_seconds_ = 0;
};

}  // namespace bytelane
