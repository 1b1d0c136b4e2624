#include "bench/experiments.hpp"
#include "cli/bench_run.hpp"
#include "store/saved_limits.hpp"
#include "views/reports.hpp"

namespace bytelane::cli {
namespace {

BandwidthOptions bandwidth_options(const Arguments& arguments) {
  BandwidthOptions options;
  if (const auto kernel = arguments.choice<StreamKernel>("--kernel")) options.kernels = {*kernel};
  options.threads = arguments.integer("--threads", 1);
  options.size_bytes = arguments.size_bytes("--size");
  if (const auto stores = arguments.text("--stores"))
    options.choice.streaming_stores = stores == "streaming";
  if (const auto set = arguments.choice("--isa")) {
    options.choice.instructions = &instruction_sets().at(*set);
  }
  // A forced variant is not the best one.
  for (const char* forced : {"--stores", "--isa"}) arguments.forbid_together("--save", forced);
  return options;
}

// A failure here must not cost the results.
Finding save(const Machine& machine, const BandwidthResult& result) {
  try {
    if (const auto reason = why_not_a_limit(machine, result)) throw unavailable(*reason);
    const std::string path = limits_path(machine);
    save_limits(path, machine, result);
    return {.code = "saved", .where = path, .evidence = "saved as this machine's limits"};
  } catch (const Error& error) {
    return {.code = "not_saved",
            .severity = Severity::warning,
            .where = "--save",
            .evidence = fmt::format("not saved: {}", error.what()),
            .advice = error.fix()};
  }
}

int run_bandwidth(const Arguments& arguments, const Environment& environment) {
  const BandwidthOptions options = bandwidth_options(arguments);
  BenchRun run(arguments, environment);
  BandwidthResult result = measure_bandwidth(run.bench(), options);
  int status = exit_status::done;
  if (arguments.has("--save")) {
    result.findings.push_back(save(run.bench().machine(), result));
    if (result.findings.back().severity != Severity::note) status = exit_status::failed;
  }
  return run.finish(render(run.style(), result), result.findings, status);
}

}  // namespace

Command bandwidth_command() {
  std::vector<std::string> sets;
  for (const auto& set : instruction_sets()) sets.emplace_back(set.name);
  return {
      .name = "bench bandwidth",
      .summary = "Measure the memory's top rates (plain 'bench' means this)",
      .example = "bytelane bench bandwidth --kernel triad --threads 1 --size 1GB",
      .option_sets = {{one_of(kernel_names(), {"--kernel", "NAME",
                                               "read, write, copy or triad; default: all four"}),
                       {"--threads", "N", "Default: all allowed CPUs, then one"},
                       {"--size", "SIZE",
                        "The total of all arrays and threads; default: far past the caches"},
                       one_of({"ordinary", "streaming"},
                              {"--stores", "KIND", "Try only ordinary or only streaming stores"}),
                       one_of(sets, {"--isa", "NAME", "Try only sse2, avx2, avx512 or neon"}),
                       {"--save", "", "Keep the results as this machine's limits"}},
                      output_options()},
      .run = run_bandwidth,
      .stands_for_group = true};
}

}  // namespace bytelane::cli
