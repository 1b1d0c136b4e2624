#include "analysis/frame.hpp"

#include <algorithm>

#include "analysis/findings.hpp"
#include "base/statistics.hpp"

namespace bytelane {
namespace {

CountMode mode_of(const Plan& plan, const EventRowPlan& row) {
  if (row.counters.empty()) return CountMode::all;
  const Exclusions& exclude = plan.counters[row.counters.front()].code.exclude;
  if (exclude.user == exclude.kernel) return CountMode::all;
  return exclude.kernel ? CountMode::user : CountMode::kernel;
}

bool scheduled_together(const Plan& plan, const EventRowPlan& left, const EventRowPlan& right) {
  const auto group = [&](std::size_t index) { return plan.counters[index].group; };
  return std::ranges::equal(left.counters, right.counters, {}, group, group);
}

std::optional<Ratio> ratio_of(const Plan& plan, const RatioPlan& planned,
                              const std::vector<EventRow>& rows) {
  const Reading& above = rows[planned.numerator].reading;
  const Reading& below = rows[planned.denominator].reading;
  if (!above.value || !below.value || *below.value == 0 || above.partial || below.partial ||
      rows[planned.numerator].mode != rows[planned.denominator].mode) {
    return std::nullopt;
  }
  Ratio ratio{.name = planned.name, .is_share = planned.is_share};
  ratio.reading.method = std::max(above.method, below.method);
  if (ratio.reading.method == Method::scaled &&
      !scheduled_together(plan, plan.events[planned.numerator], plan.events[planned.denominator])) {
    ratio.reading.method = Method::estimated;
  }
  if (planned.is_share && *above.value > *below.value) {
    ratio.reading.missing = {"unreliable: the part exceeds the whole"};
  } else {
    ratio.reading.value = *above.value / *below.value;
  }
  return ratio;
}

}  // namespace

EventRow event_row(const Plan& plan, const Window& window, const EventRowPlan& planned) {
  EventRow row{.name = planned.name,
               .level = planned.level,
               .unit = planned.unit,
               .scope = planned.scope,
               .mode = mode_of(plan, planned),
               .reading = sum_counters(plan, window, planned.counters)};
  if (planned.unavailable) row.reading.missing = planned.unavailable;
  // Threads that never left the cores that have the event lost nothing.
  const bool missed_nothing = planned.scope == Scope::command && row.reading.running_fraction == 1;
  if (planned.partial && row.reading.value && !missed_nothing) {
    row.reading.partial = true;
    if (!row.reading.missing) row.reading.missing = {"some cores do not have this event"};
  }
  if (planned.counters.size() > 1 &&
      plan.counters[planned.counters.front()].subject == Subject::threads) {
    for (const std::size_t& index : planned.counters) {
      row.parts.push_back(
          {plan.counters[index].pmu, sum_counters(plan, window, {&index, 1}).value});
    }
  }
  return row;
}

Frame interval_frame(const Plan& plan, const Window& window, double end_seconds) {
  Frame frame{.label = plan.label,
              .is_timed = plan.time_base == TimeBase::timed,
              .end_seconds = end_seconds,
              .seconds = window.seconds};
  for (const auto& row : plan.events) frame.events.push_back(event_row(plan, window, row));
  for (const auto& ratio : plan.ratios) {
    frame.events[ratio.numerator].ratio = ratio_of(plan, ratio, frame.events);
  }
  frame.dram = dram_rows(plan, window);
  frame.nvlink = link_rows(plan, window.gpus);
  frame.findings = implausible_counters(plan, window);
  return frame;
}

Frame summary_frame(const Plan& plan, const std::vector<Window>& runs) {
  Window total;
  for (const auto& run : runs) extend(total, run);
  const auto run_count = static_cast<int>(runs.size());
  const Window mean = divided(std::move(total), run_count);
  Frame frame = interval_frame(plan, mean, mean.seconds);
  frame.is_summary = true;
  frame.runs = run_count;
  for (std::size_t row = 0; row < plan.events.size(); ++row) {
    std::vector<double> values;
    for (const auto& run : runs) {
      const auto value = sum_counters(plan, run, plan.events[row].counters).value;
      if (value) values.push_back(*value);
    }
    frame.events[row].spread = spread(values);
  }
  for (auto& finding : gaps(frame)) frame.findings.push_back(std::move(finding));
  frame.findings.insert(frame.findings.end(), plan.findings.begin(), plan.findings.end());
  return frame;
}

}  // namespace bytelane
