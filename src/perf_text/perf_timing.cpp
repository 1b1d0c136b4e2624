#include "perf_text/perf_timing.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "perf_text/perf_rows.hpp"

namespace bytelane {
namespace {

// perf's running time is summed over CPUs and over the PMU instances that it merged.
struct Lengths {
  std::optional<double> timer_seconds;
  std::optional<double> one_counter_seconds;
  std::optional<double> most_seconds;
};

Lengths lengths_in(const std::vector<PerfSource>& sources) {
  constexpr double shortest_interval_seconds = 1e-3;
  Lengths lengths;
  for (const PerfSource& source : sources) {
    const PerfCount& count = source.first;
    if (count.time_seconds != sources.front().first.time_seconds) break;
    if (count.event == "duration_time" && count.value > 0 && !lengths.timer_seconds)
      lengths.timer_seconds = count.value / 1e9;
    const double seconds = count.running_ns.value_or(0) / 1e9;
    if (count.running_fraction != 1 || seconds < shortest_interval_seconds ||
        !count.cgroup.empty() || count.event.ends_with("_time")) {
      continue;
    }
    const std::string pmu = PerfEventName(count.event).pmu;
    const bool is_uncore = is_socket_wide(count.event);
    const bool is_unmerged = !pmu.empty() && is_digit(pmu.back());
    if (is_uncore) lengths.most_seconds = std::min(lengths.most_seconds.value_or(seconds), seconds);
    if (count.cpus == 1 && (is_uncore ? is_unmerged : count.event.starts_with("cpu-clock")))
      lengths.one_counter_seconds = std::max(lengths.one_counter_seconds.value_or(0), seconds);
  }
  return lengths;
}

PerfTiming without_rates(const char* cause) {
  return {.has_rates = false,
          .note = perf_note("interval_unknown", fmt::format("{}, so there are no rates", cause),
                            "give that time as --interval, or add duration_time to perf's events")};
}

}  // namespace

PerfTiming timing_of_run(const std::vector<PerfSource>& sources,
                         std::optional<double> elapsed_seconds,
                         std::optional<double> stated_seconds) {
  const Lengths lengths = lengths_in(sources);
  for (const auto& seconds :
       {elapsed_seconds, lengths.timer_seconds, stated_seconds, lengths.one_counter_seconds}) {
    if (seconds && *seconds >= 1e-9 && *seconds < 1e9) return {.length_seconds = seconds};
  }
  return without_rates("it does not say how long the run was");
}

// The first interval of an excerpt, as from tail, did not begin at 0 and may lack rows.
PerfTiming timing_of_intervals(const std::vector<PerfSource>& sources,
                               const std::vector<double>& end_seconds,
                               std::optional<double> stated_seconds) {
  const double first = end_seconds.front();
  const auto is_excerpt_for = [&](double interval_seconds) {
    return first > std::max(1.9 * interval_seconds, interval_seconds + 0.05);
  };
  const auto starting_at = [&](double seconds, const char* consequence) {
    return PerfTiming{
        .start_seconds = seconds,
        .note = perf_note("excerpt",
                          fmt::format("it starts at {}, {}", format_seconds(first), consequence))};
  };
  PerfTiming without_first = starting_at(first, "so its first interval is left out");
  if (end_seconds.size() == 3) {
    const double longest = std::max(end_seconds[1] - first, end_seconds[2] - end_seconds[1]);
    return is_excerpt_for(longest) ? without_first : PerfTiming{};
  }
  const Lengths lengths = lengths_in(sources);
  for (const auto& seconds : {lengths.timer_seconds, lengths.one_counter_seconds, stated_seconds}) {
    if (!seconds) continue;
    if (!is_excerpt_for(*seconds)) return {};
    return starting_at(first - *seconds, "and its first interval may lack rows");
  }
  if (lengths.most_seconds && is_excerpt_for(*lengths.most_seconds)) {
    if (end_seconds.size() == 2) return without_first;
    return without_rates("it is an excerpt that does not say how long its interval was");
  }
  // The last interval of a run may be short, so two tell only if the first is absurdly long.
  if (end_seconds.size() == 2 && first > 60 && first > 20 * (end_seconds[1] - first))
    return without_first;
  if (end_seconds.size() == 2 && !is_excerpt_for(end_seconds[1] - first)) return {};
  return {.note = perf_note("interval_assumed",
                            fmt::format("its first interval is assumed to start at 0 and last {}",
                                        format_seconds(first)),
                            "if it is an excerpt, its rates are too low: give three intervals or "
                            "more, or --interval")};
}

}  // namespace bytelane
