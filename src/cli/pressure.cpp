#include "bench/pressure.hpp"

#include "cli/bench_run.hpp"
#include "views/reports/reports.hpp"

namespace bytelane::cli {
namespace {

constexpr WholeOption<int, 2> runs_option{
    "--runs",
    "Number of pairs of runs, with and without a memory hog; default: 7. The command runs "
    "2N + 1 times, so it must be safe to repeat"};
constexpr TimeOption max_time_option{"--max-time",
                                     "Add pairs of runs until the result is statistically clear or "
                                     "TIME is up; --runs is then the minimum (default: 2)"};

PairBudget pair_budget(const Arguments& arguments) {
  const auto pairs = arguments[runs_option];
  const auto max_time = arguments[max_time_option];
  if (!max_time) return {.least_pairs = pairs.value_or(7)};
  if (*max_time == Nanoseconds::zero()) throw bad_input("--max-time must be more than 0");
  return {.least_pairs = pairs.value_or(2), .max_seconds = to_seconds(*max_time)};
}

int run_pressure(const Arguments& arguments, const Environment& environment) {
  const PairBudget budget = pair_budget(arguments);
  if (arguments.command.empty()) {
    throw bad_input("pressure needs a command: bytelane pressure -- COMMAND");
  }
  BenchRun run(arguments, environment, {.least_default_bytes = 256U << 20U});
  const PressureResult result =
      measure_pressure(*environment.kernel, run.bench(), run.signals(), arguments.command, budget);
  return run.finish(
      render(run.style(), result), result.findings,
      result.stop_signal ? exit_status::signalled + *result.stop_signal : exit_status::done);
}

}  // namespace

Command pressure_command() {
  return {
      .name = "pressure",
      .summary = "Tell whether a noisy neighbour would slow a command, by rerunning it many times",
      .example = "bytelane pressure -- sort -o /dev/null big.txt",
      .options = listed(runs_option, max_time_option, output_options()),
      .takes_command = true,
      .run = run_pressure};
}

}  // namespace bytelane::cli
