#include "analysis/timeline.hpp"

#include <algorithm>
#include <utility>

namespace bytelane {

Timeline::Timeline(const Plan& plan, bool follows_episodes)
    : plan_(&plan),
      follows_episodes_(follows_episodes),
      blank_{.label = plan.label, .is_timed = plan.time_base == TimeBase::timed} {
  for (const Source* source : sources()) {
    auto judge = judge_of(*source, plan);
    if (!judge) continue;
    judges_.push_back(std::move(judge));
    blank_.sources.push_back(source);
  }
  if (plan.bottleneck_in != BottleneckIn::no_frame && follows_episodes && blank_.is_timed)
    bottleneck_.emplace(plan.paths_left_out);
}

std::optional<Span> Timeline::span_to(const Snapshot& snapshot) const {
  if (!previous_ || !origin) return std::nullopt;
  const double end_seconds = to_seconds(snapshot.time - *origin);
  return Span{end_seconds - to_seconds(snapshot.time - previous_->time), end_seconds};
}

void Timeline::skip(Snapshot snapshot) {
  for (const auto& judge : judges_) judge->pass_over(previous_ ? &*previous_ : nullptr, snapshot);
  go_on_from(std::move(snapshot));
}

void Timeline::go_on_from(Snapshot snapshot) {
  if (!origin) origin = snapshot.time;
  previous_ = std::move(snapshot);
}

std::optional<Frame> Timeline::add(Snapshot snapshot) {
  std::optional<Frame> frame;
  if (const auto span = span_to(snapshot); span && previous_) {
    const Interval interval{&*previous_, &snapshot, window_between(*plan_, *previous_, snapshot),
                            *span};
    const double seconds = interval.window.seconds;
    extend(total_ ? *total_ : total_.emplace(), interval.window);
    frame = blank_;
    frame->end_seconds = span->end_seconds;
    frame->seconds = seconds;
    frame->is_too_short =
        seconds < std::min(sound_interval_seconds, 0.1 * std::exchange(previous_seconds_, seconds));
    Findings findings;
    for (const auto& judge : judges_) {
      judge->count(interval);
      judge->add_rows(interval.window, *frame, findings);
      if (follows_episodes_) judge->follow(interval, *frame);
    }
    frame->findings = std::move(findings).in_order();
    if (bottleneck_) bottleneck_->add(*frame);
    if (bottleneck_ && plan_->bottleneck_in == BottleneckIn::every_frame) bottleneck_->mark(*frame);
  }
  go_on_from(std::move(snapshot));
  return frame;
}

Frame Timeline::summary(const std::vector<Window>& runs) const {
  Frame frame = blank_;
  frame.is_summary = true;
  frame.runs = static_cast<int>(runs.size());
  Window total;
  for (const auto& run : runs) extend(total, run);
  if (!std::ranges::all_of(runs, [](const Window& run) { return run.usage.has_value(); }))
    total.usage.reset();
  const Window mean = divided(std::move(total), frame.runs);
  frame.end_seconds = frame.seconds = mean.seconds;
  Findings findings;
  findings.known = plan_->findings;
  for (const auto& judge : judges_) {
    judge->add_rows(mean, frame, findings);
    judge->conclude(runs, frame, findings);
  }
  frame.findings = std::move(findings).in_order();
  if (bottleneck_) bottleneck_->mark(frame);
  return frame;
}

}  // namespace bytelane
