#include "sources/core/event_rows.hpp"

#include <algorithm>
#include "base/statistics.hpp"
#include "sources/core/ratios.hpp"
#include "sources/core/usage_events.hpp"

namespace bytelane {
namespace {

// On a hybrid CPU, a kind of core without the event loses no counts if the threads never ran there.
bool never_left_counted_cores(const Plan& plan, const Window& window, const EventRowPlan& row,
                              const Reading& reading) {
  const auto is_this_row = [&](const CorePool& pool) { return pool.counters == row.counters; };
  const auto is_refused_or_sound = [&](std::size_t index) {
    return plan.counters[index].refused || window.tallies[index].fault == Fault::none;
  };
  return reading.partial && reading.running_fraction == 1 &&
         std::ranges::any_of(plan.pools, is_this_row) &&
         std::ranges::all_of(row.counters, is_refused_or_sound);
}

Reading reading_of(const Plan& plan, const Window& window, const EventRowPlan& row) {
  if (row.is_usage && !row.unavailable) return usage_reading(row.name, window);
  return sum_counters(plan, window, row.counters);
}

class CoreJudge : public Judge {
 public:
  using Judge::Judge;

  void add_rows(const Window& window, Frame& frame, Findings& findings) const override {
    auto& rows = frame.of<EventRows>();
    rows.reserve(events_of(*plan).size());
    for (const EventRowPlan& planned : events_of(*plan)) {
      rows.push_back(event_row(*plan, window, planned));
      if (planned.place.is_total())
        findings.check_counters(window, planned.counters, [&] { return planned.name; });
    }
    for (const RatioPlan& ratio : plan->of<CorePlan>().ratios)
      rows[ratio.numerator].ratio = ratio_of(*plan, window, ratio, rows);
    frame.has_result = true;
  }

  void conclude(std::span<const Window> runs, Frame& summary, Findings& findings) const override {
    const auto may_be_hidden = [&](std::size_t index) {
      return plan->counters[index].may_be_hidden;
    };
    std::vector<std::string> unscaled;
    std::vector<std::string> doubtful_zeros;
    auto planned = events_of(*plan).begin();
    for (EventRow& row : summary.of<EventRows>()) {
      const EventRowPlan& own = *planned++;
      const auto& counters = own.counters;
      std::vector<double> values;
      for (const Window& run : runs) {
        if (const auto value = reading_of(*plan, run, own).value) values.push_back(*value);
      }
      row.spread = spread(values);
      row.relative_error = relative_error_of_mean(values);
      // A default row such as peak-rss gets no note, since the table says why it is missing.
      if (!row.place.is_total() || (row.is_usage && !row.level.empty())) continue;
      const Reading& reading = row.reading;
      findings.add_gap(reading.missing, row.name);
      if (reading.value && reading.method == Method::counted && reading.running_fraction < 1)
        unscaled.push_back(row.name);
      if (reading.value == 0 && std::ranges::any_of(counters, may_be_hidden))
        doubtful_zeros.push_back(row.name);
    }
    if (!unscaled.empty()) {
      findings.doubts.push_back(
          {.code = "not_scaled",
           .where = name_some(unscaled),
           .evidence = "it counts only on some of the cores, and time spent on the others looks "
                       "like multiplexing, so the count is not scaled up",
           .advice = "pin the command to those cores with taskset; if time is still "
                     "missing, ask for fewer events"});
    }
    if (doubtful_zeros.empty()) return;
    findings.doubts.push_back(
        {.code = "possibly_hidden",
         .where = name_some(doubtful_zeros),
         .evidence = "it read exactly zero in a virtual machine, which also happens when the "
                     "hypervisor hides an event",
         .advice = "before you trust the zero, count a program that is sure to cause the event"});
  }
};

}  // namespace

CountMode mode_of(const Plan& plan, const EventRowPlan& row) {
  if (row.counters.empty()) return CountMode::all;
  const Exclusions& exclude = plan.counters[row.counters.front()].code.exclude;
  if (exclude.user == exclude.kernel) return CountMode::all;
  return exclude.kernel ? CountMode::user : CountMode::kernel;
}

EventRow event_row(const Plan& plan, const Window& window, const EventRowPlan& planned) {
  EventRow row{.name = planned.name,
               .level = planned.level,
               .unit = planned.unit,
               .scope = planned.scope,
               .mode = mode_of(plan, planned),
               .reading = reading_of(plan, window, planned),
               .cgroup = planned.cgroup,
               .is_usage = planned.is_usage,
               .names_its_mode = planned.names_its_mode,
               .is_refused = planned.unavailable && !planned.is_usage,
               .place = planned.place};
  if (planned.is_usage && row.reading.value) row.running_seconds = window.seconds;
  for (const std::size_t index : planned.counters) {
    row.running_seconds += window.tallies[index].own_running_ns / 1e9;
    row.is_refused = row.is_refused || plan.counters[index].refused;
  }
  if (never_left_counted_cores(plan, window, planned, row.reading)) {
    row.reading.partial = false;
    row.reading.missing.reset();
  }
  if (planned.unavailable) row.reading.missing = planned.unavailable;
  // Threads that never left the cores that have the event lost nothing.
  const bool missed_nothing = planned.scope == Scope::command && row.reading.running_fraction == 1;
  if (planned.partial && row.reading.value && !missed_nothing) {
    row.reading.partial = true;
    if (!row.reading.missing) row.reading.missing = {"some cores do not have this event"};
  }
  if (planned.counters.size() > 1 && plan.counters[planned.counters.front()].thread < 0 &&
      plan.counters[planned.counters.front()].subject == Subject::threads) {
    for (const std::size_t& index : planned.counters) {
      row.parts.push_back(
          {plan.counters[index].pmu, sum_counters(plan, window, {&index, 1}).value});
    }
  }
  return row;
}

std::unique_ptr<Judge> core_judge(const Plan& plan) {
  return events_of(plan).empty() ? nullptr : std::make_unique<CoreJudge>(plan);
}

}  // namespace bytelane
