#include "cli/perf_options.hpp"

#include "cli/shared_options.hpp"
#include "cli/target_options.hpp"
#include "system/processes.hpp"

namespace bytelane::cli {
namespace {

using std::chrono::milliseconds;

// In the order of Aggregation, after `none`.
constexpr std::array aggregation_options{
    Flag{"-A,--no-aggr", "Also show a row for each CPU; needs -a, -C or -G"},
    Flag{"--per-core", "Also show a row for each core"},
    Flag{"--per-die", "Also show a row for each die"},
    Flag{"--per-socket", "Also show a row for each socket"},
    Flag{"--per-node", "Also show a row for each NUMA node"},
    Flag{"--per-thread", "Also show a row for each thread; needs -p or -t"}};
constexpr Flag no_merge_option{"--no-merge",
                               "Also show a row for each PMU, where several count the same event"};
constexpr Flag detailed_option{
    "-d,--detailed",
    "Add L1 and last-level cache events; -dd also adds TLB events, and -ddd prefetches"};
constexpr Flag null_option{"-n,--null", "Open no counters, and show only the times"};
constexpr Flag no_inherit_option{"-i,--no-inherit",
                                 "Leave out the threads and children that start later"};
constexpr Flag all_user_option{"--all-user", "Count only in user space"};
constexpr Flag all_kernel_option{"--all-kernel", "Count only in the kernel"};
constexpr WholeOption<int, -1> delay_option{
    "-D,--delay", "Start counting after MS milliseconds; -1 waits for 'enable' from --control",
    "MS"};
constexpr TextOption control_option{
    "--control", "fd:CTL[,ACK]",
    "Read 'enable' and 'disable' commands from a file descriptor, or from fifo:CTL[,ACK]"};
constexpr WholeOption timeout_option{
    "--timeout", "Stop counting after MS milliseconds, and end the command with SIGTERM", "MS"};
constexpr WholeOption interval_count_option{"--interval-count", "Stop after N intervals"};
constexpr TextOption pre_option{"--pre", "SCRIPT", "Run this shell command before each run"};
constexpr TextOption post_option{"--post", "SCRIPT", "Run this shell command after each run"};
constexpr Flag sync_option{"-S,--sync", "Call sync() before each run"};
constexpr Flag perf_summary_option{"--summary",
                                   "With -x or -j, print the totals after the intervals"};
constexpr Flag no_csv_summary_option{"--no-csv-summary",
                                     "With -x and --summary, do not label the totals 'summary'"};
constexpr Flag usual_option{"-B,--scale,--hybrid-merge,--big-num",
                            "Accepted for compatibility with perf; these are always on"};
constexpr Flag no_big_num_option{"--no-big-num",
                                 "Accepted with -x or -j, which never print thousands separators"};

Aggregation aggregation_of(const Arguments& arguments) {
  const Options all(aggregation_options.begin(), aggregation_options.end());
  const auto given =
      std::ranges::find_if(all, [&](const Option& option) { return arguments.has(option); });
  if (given == all.end()) return Aggregation::none;
  arguments.forbid_together(*given, {given + 1, all.end()});
  const auto by = static_cast<Aggregation>(1 + (given - all.begin()));
  if (by == Aggregation::thread && !arguments.has(pids_option) && !arguments.has(tids_option)) {
    throw Error(ErrorKind::bad_input, "--per-thread needs -p or -t",
                "'bytelane ps' compares all processes");
  }
  if (by != Aggregation::thread && subject_of(arguments).first == Scope::command) {
    throw bad_input("{} needs -a, -C or -G, since a command's counters follow it from CPU to CPU",
                    given->key());
  }
  return by;
}

void apply_timing(Measurement& measurement, const Arguments& arguments) {
  Schedule& schedule = measurement.schedule;
  const int delay = arguments[delay_option].value_or(0);
  if (delay > 0) schedule.delay = milliseconds(delay);
  measurement.starts_disabled = delay != 0;
  measurement.control = arguments[control_option];
  if (delay < 0 && !measurement.control)
    throw bad_input("--delay -1 needs --control, or nothing would be counted");
  arguments.forbid_together(timeout_option, {duration_option, interval_count_option});
  arguments.forbid_together(interval_count_option, {duration_option});
  if (const auto timeout = arguments[timeout_option]) {
    schedule.duration = milliseconds(*timeout);
    measurement.ends_command = true;
  }
  if (const auto count = arguments[interval_count_option]) {
    if (!schedule.interval) throw bad_input("--interval-count needs -I or --interval");
    schedule.most_ticks = count;
  }
}

}  // namespace

Options perf_counting_options() {
  return listed(Options(aggregation_options.begin(), aggregation_options.end()), no_merge_option,
                detailed_option, null_option, no_inherit_option, all_user_option, all_kernel_option,
                delay_option, control_option, timeout_option, interval_count_option, pre_option,
                post_option, sync_option);
}

Options perf_output_options() {
  return listed(separator_option, perf_json_option, append_option, log_descriptor_option,
                perf_summary_option, no_csv_summary_option, verbose_option, quiet_option,
                usual_option, no_big_num_option);
}

std::vector<RefusedOption> refused_perf_options() {
  return {
      {"-b --bpf-prog --bpf-counters --bpf-attr-map", "bytelane uses no BPF; use perf for that"},
      {"--filter", "bytelane has no tracepoint filters; use perf for that"},
      {"--no-scale", "multiply a value by its running_fraction, or ask for fewer events"},
      {"-g --group", "put the events in braces: -e '{cycles,instructions}'"},
      {"--table", "use -r N --json, which lists every run under each_run"},
      {"--for-each-cgroup", "run one stat -G for each, or see 'bytelane ps --by cgroup'"},
      {"--interval-clear", "use 'bytelane top'"},
      {"--metric-only", "use -M NAME with --narrow or --json"},
      {"--metric-no-group --metric-no-merge",
       "name the metric's events with -e, in the groups that you want"},
      {"--topdown --td-level", "use -M topdown, which is the first level"},
      {"-T --transaction", "name the events: -e cpu/tx-start/,cpu/tx-commit/"},
      {"--smi-cost", "count -e msr/smi/,msr/aperf/,cycles; bytelane does not set freeze_on_smi"},
      {"--iostat", "name the uncore_iio events with -e"},
      {"--percore-show-thread", "use --per-core or -A"},
      {"--per-cache --per-cluster", "use --per-die, --per-core or -A"},
      {"--cputype", "name the PMU, as in -e cpu_core/cycles/, or use --no-merge"}};
}

std::optional<PerfLayout> perf_layout_of(const Arguments& arguments) {
  arguments.forbid_together(separator_option,
                            {perf_json_option, json_option, format_option, narrow_option});
  arguments.forbid_together(perf_json_option, {json_option, format_option, narrow_option});
  auto separator = arguments[separator_option];
  if (!separator && !arguments.has(perf_json_option)) {
    if (arguments.has(no_big_num_option)) {
      throw Error(ErrorKind::bad_input, "--no-big-num needs -x or -j",
                  "scripts should use those, since the table's layout may change");
    }
    return std::nullopt;
  }
  if (separator == "") throw bad_input("-x takes a separator, as in -x,");
  if (separator == "\\t") separator = "\t";
  return PerfLayout{
      .separator = separator,
      .aggregation = aggregation_of(arguments),
      .cgroup = arguments[cgroup_option].value_or(""),
      .has_intervals = arguments.has(interval_option) || arguments.has(interval_ms_option),
      .with_summary = arguments.has(perf_summary_option),
      .labels_summary = !arguments.has(no_csv_summary_option),
      .has_chosen_mode = arguments.has(all_user_option)};
}

void apply_perf_options(CoreRequest& request, const Arguments& arguments, bool has_metrics) {
  arguments.forbid_together(all_user_option, {all_kernel_option});
  arguments.forbid_together(null_option, {metric_option, detailed_option});
  if (arguments.has(all_user_option)) request.target.mode = CountMode::user;
  if (arguments.has(all_kernel_option)) request.target.mode = CountMode::kernel;
  request.detail = static_cast<int>(arguments.times_given(detailed_option));
  if (arguments.has(null_option) && request.groups.empty()) {
    request.groups =
        parse_events(request.has_command ? "duration_time,user_time,system_time" : "duration_time");
  } else if (arguments.has(null_option)) {
    arguments.forbid_together(null_option, {event_option});
  } else if (perf_layout_of(arguments) && request.groups.empty() && !has_metrics) {
    const char* clock = request.target.scope == Scope::command ? "task-clock" : "cpu-clock";
    request.groups = parse_events(fmt::format(
        "{},context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses",
        clock));
  }
}

void apply_perf_options(Measurement& measurement, const Arguments& arguments,
                        const Machine& machine) {
  apply_timing(measurement, arguments);
  measurement.with_children = !arguments.has(no_inherit_option);
  measurement.before_each_run = arguments[pre_option];
  measurement.after_each_run = arguments[post_option];
  measurement.syncs = arguments.has(sync_option);
  Breakdown breakdown{aggregation_of(arguments), arguments.has(no_merge_option)};
  if (breakdown.by == Aggregation::thread) {
    breakdown.threads = measurement.are_threads ? measurement.processes
                                                : threads_of(machine, measurement.processes);
  }
  add_place_rows(measurement.plan, machine, breakdown);
}

}  // namespace bytelane::cli
