#include "bench/pressure.hpp"

#include "cli/bench_run.hpp"
#include "views/reports.hpp"

namespace bytelane::cli {
namespace {

int run_pressure(const Arguments& arguments, const Environment& environment) {
  const int pairs = arguments.integer("--runs", 2).value_or(7);
  if (arguments.command.empty()) {
    throw bad_input("pressure needs a command: bytelane pressure -- COMMAND");
  }
  BenchRun run(arguments, environment, {.least_default_bytes = 256U << 20U});
  const PressureResult result =
      measure_pressure(*environment.kernel, run.bench(), run.signals(), arguments.command, pairs);
  return run.finish(
      render(run.style(), result), result.findings,
      result.stop_signal ? exit_status::signalled + *result.stop_signal : exit_status::done);
}

}  // namespace

Command pressure_command() {
  return {
      .name = "pressure",
      .summary = "Tell whether a command is memory-bound, by rerunning it (15 times by default)",
      .example = "bytelane pressure -- sort -o /dev/null big.txt",
      .option_sets = {{{"--runs", "N",
                        "Pairs of runs, with and without a memory hog; default: 7. The command "
                        "runs 2N + 1 times, so it must be safe to repeat"}},
                      output_options()},
      .takes_command = true,
      .run = run_pressure};
}

}  // namespace bytelane::cli
