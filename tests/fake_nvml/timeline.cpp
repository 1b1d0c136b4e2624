#include "timeline.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

namespace fake_nvml {
namespace {

void accumulate(Amounts& total, const Amounts& rate, double seconds) {
  total.tx += rate.tx * seconds;
  total.rx += rate.rx * seconds;
  total.errors += rate.errors * seconds;
}

std::set<double> times_of_change(const LinkPlan& plan) {
  std::set<double> times(plan.resets.begin(), plan.resets.end());
  times.insert(0);
  for (const auto& flow : plan.flows) times.insert({flow.period.from, flow.period.until});
  for (const Period& period : plan.down) times.insert({period.from, period.until});
  for (const Period& period : plan.asleep) times.insert({period.from, period.until});
  times.erase(Period{}.until);
  return times;
}

LinkState state_at(const LinkPlan& plan, double time) {
  const auto current = [&](const Period& period) { return period.contains(time); };
  if (std::ranges::any_of(plan.down, current)) return LinkState::inactive;
  return std::ranges::any_of(plan.asleep, current) ? LinkState::asleep : LinkState::active;
}

}  // namespace

Timeline::Timeline(const LinkPlan& plan) {
  Segment segment{.start = {.totals = plan.initial, .quiet_errors = plan.initial.errors}};
  for (const double time : times_of_change(plan)) {
    segment = {.from = time, .start = segment.at(time)};
    segment.start.state = state_at(plan, time);
    if (std::ranges::count(plan.resets, time) > 0) {
      segment.start.totals = {};
      segment.start.quiet_errors = 0;
    }
    for (const auto& flow : plan.flows) {
      if (flow.period.contains(time)) accumulate(segment.rate, flow.rate, 1);
    }
    if (segment.start.state == LinkState::inactive) segment.rate.tx = segment.rate.rx = 0;
    segments_.push_back(segment);
  }
}

Reading Timeline::at(double time) const {
  time = std::max(0.0, time);
  return std::prev(std::ranges::upper_bound(segments_, time, {}, &Segment::from))->at(time);
}

Reading Timeline::Segment::at(double time) const {
  Reading reading = start;
  accumulate(reading.totals, rate, time - from);
  accumulate(reading.since_start, rate, time - from);
  return reading;
}

std::uint64_t to_counter(double amount) {
  // A clock that adds up tenths falls just short of whole seconds, which must not cost a count.
  amount += 1e-6;
  return static_cast<std::uint64_t>(amount < 0x1p64 ? amount : std::fmod(amount, 0x1p64));
}

}  // namespace fake_nvml
