#include "bench/experiments.hpp"
#include "cli/bench_run.hpp"
#include "system/line_flush.hpp"
#include "views/reports/reports.hpp"

namespace bytelane::cli {
namespace {

constexpr SizeOption size_option{"--size",
                                 "The most memory to use; default: much more than the caches hold"};
constexpr WholeOption<int, 2> load_threads_option{
    "--threads",
    "Number of threads, including the one that measures latency; default: all allowed CPUs"};
constexpr Flag direct_option{
    "--direct", "Read ARMv7's cycle register directly; needs the bytelane_pmu kernel module"};

// `measure` takes the bench and the arguments, and returns a result that can be rendered.
template <typename Measure>
Command experiment(const std::string& name, const char* summary, const Options& options,
                   const Effort& effort, Measure measure) {
  return {.name = "bench " + name,
          .summary = summary,
          .example = "bytelane bench " + name,
          .options = listed(options, output_options()),
          .run = [effort, measure](const Arguments& arguments, const Environment& environment) {
            BenchRun run(arguments, environment, effort);
            const auto result = measure(run.bench(), arguments);
            return run.finish(render(run.style(), result), result.findings);
          }};
}

Command cycles_command() {
  return {.name = "bench cycles",
          .summary = "Test the library's cycle counter by timing a short loop",
          .example = "bytelane bench cycles",
          .options = listed(direct_option, output_options()),
          .run = [](const Arguments& arguments, const Environment& environment) {
            BenchRun run(arguments, environment);
            const auto mode =
                arguments.has(direct_option) ? CycleMode::direct : CycleMode::automatic;
            const CycleTiming timing = time_sum(*environment.kernel, mode);
            return run.finish(render(run.style(), timing), timing.findings);
          }};
}

}  // namespace

std::vector<Command> bench_commands() {
  const Effort many_points{
      .samples = 9, .sample_seconds = 0.005, .least_default_bytes = 256U << 20U};
  const Effort few_points{.samples = 9, .least_default_bytes = 512U << 20U};
  return {bandwidth_command(),
          experiment("latency", "Plot memory latency against working-set size, from L1 to DRAM",
                     {size_option}, many_points,
                     [](Bench& bench, const Arguments& arguments) {
                       return measure_latency(bench, {.largest_bytes = arguments[size_option]});
                     }),
          experiment("loaded", "Plot latency against bandwidth as other threads add load",
                     {size_option, load_threads_option}, few_points,
                     [](Bench& bench, const Arguments& arguments) {
                       return measure_loaded_latency(bench, arguments[load_threads_option],
                                                     arguments[size_option]);
                     }),
          experiment("stride", "Compare sequential, strided and random reads", {size_option},
                     few_points,
                     [](Bench& bench, const Arguments& arguments) {
                       return measure_strides(bench, arguments[size_option]);
                     }),
          experiment("align", "Time an 8-byte access across cache-line and page boundaries", {},
                     many_points,
                     [](Bench& bench, const Arguments&) { return measure_alignment(bench); }),
          experiment("refresh", "Find the DRAM refresh period", {}, few_points,
                     [](Bench& bench, const Arguments&) {
                       if (!can_flush_cache) {
                         throw unavailable({cannot_flush_reason,
                                            "that rules out 'bench refresh' and selftest's reads; "
                                            "the other experiments work"});
                       }
                       return measure_refresh(bench);
                     }),
          cycles_command()};
}

}  // namespace bytelane::cli
