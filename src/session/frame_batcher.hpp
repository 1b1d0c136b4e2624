#pragma once

#include <functional>

#include "analysis/timeline.hpp"
#include "system/kernel.hpp"

namespace bytelane {

// After a sleep the caches are cold, and one frame costs nearly as much as several. So short
// intervals are shown in batches, small enough not to delay the next tick.
class FrameBatcher {
 public:
  // Without an interval, no frame is shown.
  FrameBatcher(Kernel& kernel, Timeline& timeline, std::optional<Nanoseconds> interval,
               std::function<bool(const Frame&)> show)
      : kernel_(&kernel), timeline_(&timeline), interval_(interval), show_(std::move(show)) {}

  // These two return false if `show` does.
  bool add(Snapshot snapshot);
  bool flush();

 private:
  Kernel* kernel_;
  Timeline* timeline_;
  std::optional<Nanoseconds> interval_;
  std::function<bool(const Frame&)> show_;
  std::vector<Snapshot> backlog_;
  std::size_t batch_size_ = 1;
};

}  // namespace bytelane
