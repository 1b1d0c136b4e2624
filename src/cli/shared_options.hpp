#pragma once

#include "cli/output.hpp"
#include "collect/sampling.hpp"
#include "sources/core/stat_plan.hpp"
#include "sources/metrics/metric_plan.hpp"

// Options that several commands take, each beside the function that reads it.
namespace bytelane::cli {

inline constexpr TextOption sysroot_option{
    "--sysroot", "DIR", "Read DIR/sys, DIR/proc and DIR/run/udev in place of this machine's"};
[[nodiscard]] Machine machine_of(const Arguments& arguments, const Environment& environment);

inline constexpr TextsOption event_option{
    "-e,--event", "EVENTS", "Core events to count, named as for stat -e", Repeats::option};
[[nodiscard]] std::vector<EventGroup> event_groups_of(const Arguments& arguments);

inline constexpr InputsOption event_file_option{
    "--event-file", "Add event names from one of Intel's or Arm's published JSON files",
    Repeats::option};
[[nodiscard]] std::vector<Definition> definitions_of(const Arguments& arguments,
                                                     const Machine& machine);
[[nodiscard]] CoreRequest core_request_of(const Arguments& arguments, const Machine& machine,
                                          Target target);

inline constexpr TextsOption metric_option{
    "-M,--metrics,--metric", "METRIC",
    "A metric from 'bytelane list metrics', or your own formula: 'NAME=[cycles] / seconds'",
    Repeats::option};
inline constexpr InputsOption metric_file_option{
    "--metric-file", "Add metric definitions from a JSON file", Repeats::option};
[[nodiscard]] MetricRequest metric_request_of(const Arguments& arguments);

inline constexpr TimeOption interval_option{"--interval",
                                            "Sample every TIME: 0.5 (seconds) or 100ms"};
inline constexpr WholeOption interval_ms_option{"-I,--interval-print",
                                                "Sample every MS milliseconds, as in perf", "MS"};
inline constexpr TimeOption duration_option{"--duration",
                                            "Stop counting after TIME; 0 runs until Ctrl-C"};
[[nodiscard]] inline Options timing_options() {
  return listed(interval_option, interval_ms_option, duration_option);
}
[[nodiscard]] inline Options sampling_options() {
  return listed(timing_options(), dry_run_option, sysroot_option);
}
inline constexpr std::chrono::seconds usual_interval(1);
// `defaults` hold for a run without a command.
[[nodiscard]] Schedule schedule_of(const Arguments& arguments, const Schedule& defaults);

inline constexpr ShareOption threshold_option{
    "--threshold", "Mark traffic above this share of the limit as HIGH; default: 0.8"};
inline constexpr ShareOption low_threshold_option{
    "--low-threshold",
    "Report a link as underused if it stays below this share of its limit; default: 0.1"};
inline constexpr ChoiceOption<Severity> fail_on_option{
    "--fail-on", "SEVERITY",
    "Exit with status 4 if a finding is at least this severe: note, warning or error",
    severity_names};
[[nodiscard]] inline Options verdict_options() { return listed(threshold_option, fail_on_option); }
[[nodiscard]] Thresholds thresholds_of(const Arguments& arguments, const Thresholds& defaults = {});
// A request with the options' thresholds and interval. The caller adds the sources.
[[nodiscard]] Request request_of(const Arguments& arguments, const Environment& environment);

}  // namespace bytelane::cli
