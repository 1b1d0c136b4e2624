#pragma once

#include "collect/control_channel.hpp"
#include "session/measurement.hpp"

namespace bytelane {

// --delay and --control. The counters always run; the intervals in which counting is off are
// dropped instead, which works for every source.
class CountingGate {
 public:
  // `control` may be null, and must outlive it.
  CountingGate(const Measurement& measurement, ControlChannel* control)
      : control_(control),
        delay_(measurement.schedule.delay),
        is_open_(!measurement.starts_disabled) {}

  // Whether the interval that this snapshot ends is part of the run.
  bool admits(const Snapshot& snapshot) {
    const bool was_open = is_open_;
    if (!opens_at_) opens_at_ = snapshot.time + delay_;
    if (delay_ > Nanoseconds::zero() && snapshot.time >= *opens_at_) {
      delay_ = {};
      is_open_ = true;
    }
    if (const auto order = control_ != nullptr ? control_->obey() : std::nullopt) {
      delay_ = {};
      is_open_ = *order;
    }
    has_been_shut_ = has_been_shut_ || !was_open;
    return was_open;
  }
  [[nodiscard]] bool has_been_shut() const { return has_been_shut_; }

 private:
  ControlChannel* control_;
  Nanoseconds delay_;
  std::optional<Nanoseconds> opens_at_;
  bool is_open_;
  bool has_been_shut_ = false;
};

}  // namespace bytelane
