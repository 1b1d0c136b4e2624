#include "cli/dram_options.hpp"
#include "cli/frame_printer.hpp"
#include "cli/measurement.hpp"
#include "cli/output.hpp"
#include "cli/perf_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/simulate_options.hpp"
#include "cli/stat_plan.hpp"
#include "cli/stat_views.hpp"
#include "cli/target_options.hpp"
#include "sources/core/usage_events.hpp"

namespace bytelane::cli {
namespace {

constexpr WholeOption repeat_option{"-r,--repeat",
                                    "Run the command N times; show the mean and the spread"};

void check_combinations(const Arguments& arguments) {
  arguments.forbid_together(repeat_option, {interval_option, interval_ms_option, duration_option});
  if (arguments.has(repeat_option) && arguments.command.empty())
    throw bad_input("--repeat needs a command");
}

int simulate(const Simulation& simulation, const Arguments& arguments,
             const Environment& environment) {
  arguments.forbid_together(
      simulate_option, listed(all_cpus_option, cpus_option, pids_option, tids_option, cgroup_option,
                              sampling_options(), perf_counting_options()));
  if (arguments.command.empty()) throw bad_input("--simulate needs a command");
  FrameLayout layout{quoted_command(arguments.command), Scope::command};
  choose_stat_view(layout, arguments);
  FramePrinter printer(layout, arguments, environment);
  const SignalScope signals;
  std::vector<CallgrindRun> runs;
  int command_status = 0;
  for (bool is_stopped = false;
       !is_stopped && std::ssize(runs) < arguments[repeat_option].value_or(1);) {
    auto run =
        run_under_callgrind(*environment.kernel, signals, arguments.command, simulation.caches);
    is_stopped = run.stop_signal.has_value();
    if (run.exit_status != 0) command_status = run.exit_status;
    if (!is_stopped || runs.empty()) runs.push_back(std::move(run));
  }
  const int status = printer.print_summary(summary_of(
      simulation, runs, run_info(Machine(*environment.kernel), layout.subject, layout.scope)));
  return command_status != 0 ? command_status : status;
}

int run_stat(const Arguments& arguments, const Environment& environment) {
  check_combinations(arguments);
  if (const auto simulation = simulation_of(arguments))
    return simulate(*simulation, arguments, environment);
  const auto [scope, subject] = subject_of(arguments);
  const Machine machine = machine_of(arguments, environment);
  Measurement measurement{.schedule = schedule_of(arguments, {}),
                          .runs = arguments[repeat_option].value_or(1),
                          .with_baselines = true,
                          .runs_command_uncounted = true};
  aim(measurement, arguments, machine);
  measurement.plan = stat_plan_of(arguments, environment, machine, {scope, arguments[cpus_option]},
                                  !arguments.command.empty());
  measurement.watches_memory = std::ranges::any_of(
      events_of(measurement.plan),
      [](const EventRowPlan& row) { return !row.level.empty() || row.name == huge_share_event; });
  apply_perf_options(measurement, arguments, machine);
  FrameLayout layout{.subject = subject, .scope = scope, .sockets_only = true};
  choose_stat_view(layout, arguments);
  if (arguments.has(verbose_option) && !arguments.has(dry_run_option))
    static_cast<void>(write_all(environment.error_descriptor, render({}, measurement.plan)));
  return measure(std::move(measurement), layout, machine, arguments, environment);
}

}  // namespace

Command stat_command() {
  return {.name = "stat",
          .summary = "Count events for a command, a process, a cgroup or whole CPUs",
          .example = "bytelane stat -e task-clock,page-faults -- sort /etc/passwd",
          .options = listed(
              with_help(
                  event_option,
                  "Events to count, named as in perf; default: time, core, cache and DRAM events"),
              all_cpus_option, cpus_option, pids_option, tids_option, cgroup_option, repeat_option,
              event_file_option, metric_option, metric_file_option, simulate_options(),
              dram_options(), sampling_options(), verdict_options(), output_options(),
              narrow_option, perf_output_options(), perf_counting_options()),
          .takes_command = true,
          .run = run_stat,
          .refused = refused_perf_options()};
}

}  // namespace bytelane::cli
