#include "analysis/overview.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane {
namespace {

// Steps times gauges. A level takes up to about 24 bytes of the HTML page.
constexpr std::size_t most_levels = 180'000;
constexpr std::size_t fewest_steps = 64;
constexpr std::size_t most_steps = 4096;
// In mean step lengths. The quiet parts of a run must keep their shape too.
constexpr std::size_t longest_step = 4;

Status graver_status(Status left, Status right) {
  static constexpr std::array by_gravity{Status::unknown, Status::empty, Status::idle,
                                         Status::ok,      Status::high,  Status::down};
  return std::ranges::max(left, right, {},
                          [](Status status) { return std::ranges::find(by_gravity, status); });
}

Overview::Level level_of(const GaugeValue& now, double seconds) {
  if (now.is_lost) return {.status = Status::down, .has_gap = true, .is_lost = true};
  if (!now.value) return {.status = now.status, .has_gap = true};
  return {.amount = *now.value * seconds,
          .seconds = seconds,
          .peak = *now.value,
          .peak_share = now.share(),
          .limit = now.limit,
          .status = now.status,
          .includes_headers = now.share_with_headers.has_value()};
}

void merge_level(Overview::Level& level, const Overview::Level& next) {
  // A level without a value has no peak, and a metric's may be below zero.
  level.peak =
      std::max((level.seconds > 0 ? level : next).peak, (next.seconds > 0 ? next : level).peak);
  level.amount += next.amount;
  level.seconds += next.seconds;
  if (next.peak_share > level.peak_share) {
    level.peak_share = next.peak_share;
    level.includes_headers = next.includes_headers;
  }
  if (!level.limit || (next.limit && next.limit < level.limit)) level.limit = next.limit;
  level.status = graver_status(level.status, next.status);
  level.has_gap = level.has_gap || next.has_gap;
  level.is_lost = level.is_lost || next.is_lost;
}

// A failure outranks a change of the limit, that outranks reaching the limit, and that any other
// change of rate. Gauges without a limit swing widely, and count half.
double contrast_between(const Overview::Level& left, const Overview::Level& right, double highest) {
  const auto differ_in = [&](Status status) {
    return (left.status == status) != (right.status == status);
  };
  if (differ_in(Status::down)) return 4;
  const auto before = left.mean();
  const auto after = right.mean();
  if (!before || !after) return before || after ? 0.5 : 0;
  const double limit = left.limit.value_or(0);
  if (has_limit_changed(limit, right.limit.value_or(0))) return 3;
  const double scale = limit > 0 ? limit : 2 * highest;
  return (differ_in(Status::high) ? 1 : 0) + (scale > 0 ? std::abs(*before - *after) / scale : 0);
}

bool has_new_failure(const std::vector<GaugeValue>& values, const Overview::Step& before) {
  for (std::size_t at = 0; at < values.size(); ++at) {
    const bool is_down = values[at].status == Status::down || values[at].is_lost;
    if (is_down && before.levels[at].status != Status::down) return true;
  }
  return false;
}

}  // namespace

void Overview::add(const Frame& frame) {
  auto values = gauge_values(frame);
  if (frame.is_too_short) {
    // Its rates mean nothing, but a job may have ended because a link failed.
    if (steps_.empty() || !has_new_failure(values, steps_.back())) return;
    for (GaugeValue& value : values) value.value.reset();
  }
  highest_.resize(values.size());
  Step& step = steps_.emplace_back(Step{{frame.end_seconds - frame.seconds, frame.end_seconds}});
  step.levels.reserve(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) {
    step.levels.push_back(level_of(values[at], frame.seconds));
    highest_[at] = std::max(highest_[at], std::abs(values[at].value.value_or(0)));
  }
  ++intervals_;
  set_contrast(steps_.size() - 1);
  if (steps_.size() > std::clamp(most_levels / (values.size() + 1), fewest_steps, most_steps))
    merge_most_alike();
}

void Overview::merge_most_alike() {
  const std::size_t most_intervals = longest_step * intervals_ / steps_.size();
  std::size_t chosen = 1;
  double least_contrast = std::numeric_limits<double>::infinity();
  for (std::size_t at = 1; at < steps_.size(); ++at) {
    if (steps_[at].contrast < least_contrast &&
        steps_[at - 1].intervals + steps_[at].intervals <= most_intervals) {
      chosen = at;
      least_contrast = steps_[at].contrast;
    }
  }
  Step& step = steps_[chosen - 1];
  const Step& next = steps_[chosen];
  step.span.end_seconds = next.span.end_seconds;
  step.intervals += next.intervals;
  for (std::size_t gauge = 0; gauge < step.levels.size(); ++gauge)
    merge_level(step.levels[gauge], next.levels[gauge]);
  steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(chosen));
  set_contrast(chosen - 1);
  set_contrast(chosen);
}

void Overview::set_contrast(std::size_t step) {
  if (step == 0 || step >= steps_.size()) return;
  double contrast = 0;
  for (std::size_t gauge = 0; gauge < highest_.size(); ++gauge) {
    contrast = std::max(contrast, contrast_between(steps_[step - 1].levels[gauge],
                                                   steps_[step].levels[gauge], highest_[gauge]));
  }
  steps_[step].contrast = contrast;
}

}  // namespace bytelane
