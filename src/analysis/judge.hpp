#pragma once

#include <span>
#include "analysis/episodes.hpp"
#include "analysis/findings.hpp"
#include "analysis/frame.hpp"

namespace bytelane {

// In a shorter interval, the moments at which the counters were read may distort the rates.
inline constexpr double sound_interval_seconds = 0.1;

struct Interval {
  const Snapshot* before = nullptr;
  const Snapshot* after = nullptr;
  Window window;
  Span span;
};

// Makes one source's rows, and its findings from those rows over time. The rows of the sources
// before it are in the frame already.
class Judge {
 public:
  // The plan must outlive it.
  explicit Judge(const Plan& of) : plan(&of) {}
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  virtual ~Judge() = default;

  // For a snapshot that ends no interval of the run, such as one before `report --start`. `before`
  // is null for the first.
  virtual void pass_over(const Snapshot* /*before*/, const Snapshot& /*snapshot*/) {}
  // Called for each interval in turn, before its rows are asked for.
  virtual void count(const Interval& /*interval*/) {}
  // The window is that interval's or, for a summary, the mean of the runs.
  virtual void add_rows(const Window& window, Frame& frame, Findings& findings) const = 0;
  // Not called in a run of which only the sum is judged.
  virtual void follow(const Interval& /*interval*/, const Frame& /*frame*/) {}
  virtual void conclude(std::span<const Window> /*runs*/, Frame& /*summary*/,
                        Findings& /*findings*/) const {}

 protected:
  const Plan* plan;
};

}  // namespace bytelane
