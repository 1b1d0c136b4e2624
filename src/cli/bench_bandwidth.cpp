#include "bench/experiments.hpp"
#include "bench/limits_to_save.hpp"
#include "cli/bench_run.hpp"
#include "views/reports/reports.hpp"

namespace bytelane::cli {
namespace {

constexpr ChoiceOption<StreamKernel> kernel_option{
    "--kernel", "NAME", "Run only read, write, copy or triad; default: all four", kernel_names};
constexpr WholeOption threads_option{
    "--threads", "Number of threads; default: measure with all allowed CPUs, then with one"};
constexpr SizeOption total_size_option{
    "--size", "Total size of all threads' arrays; default: much more than the caches hold"};
constexpr std::array store_kinds{"ordinary", "streaming"};
constexpr ChoiceOption<bool> streaming_option{
    "--stores", "KIND", "Try only ordinary or only streaming (non-temporal) stores", store_kinds};
constexpr Flag save_option{
    "--save", "Save the results as the limits that other commands compare traffic with"};

// Its choices are what this CPU has.
ChoiceOption<> isa_option() {
  static const auto sets = [] {
    std::vector<const char*> names;
    for (const auto& set : instruction_sets()) names.push_back(set.name.data());  // literals
    return names;
  }();
  return {"--isa", "NAME", "Try only this instruction set: sse2, avx2, avx512 or neon", sets};
}

BandwidthOptions bandwidth_options(const Arguments& arguments) {
  BandwidthOptions options;
  if (const auto kernel = arguments[kernel_option]) options.kernels = {*kernel};
  options.threads = arguments[threads_option];
  options.size_bytes = arguments[total_size_option];
  options.choice.streaming_stores = arguments[streaming_option];
  if (const auto set = arguments[isa_option()])
    options.choice.instructions = &instruction_sets().at(*set);
  // A forced variant may not be the fastest, so it must not be saved as the limit.
  arguments.forbid_together(save_option, {streaming_option, isa_option()});
  return options;
}

// A failure to save becomes a finding, so that the results are still printed.
Finding save(const Machine& machine, const BandwidthResult& result) {
  try {
    if (const auto reason = why_not_a_limit(machine, result)) throw unavailable(*reason);
    const std::string path = limits_path(machine);
    save_limits(path, machine, result);
    return {.code = "saved", .where = path, .evidence = "saved as this machine's limits"};
  } catch (const Error& error) {
    return {.code = "not_saved",
            .severity = Severity::warning,
            .where = save_option.key(),
            .evidence = fmt::format("not saved: {}", error.what()),
            .advice = error.fix()};
  }
}

int run_bandwidth(const Arguments& arguments, const Environment& environment) {
  const BandwidthOptions options = bandwidth_options(arguments);
  BenchRun run(arguments, environment);
  BandwidthResult result = measure_bandwidth(run.bench(), options);
  int status = exit_status::done;
  if (arguments.has(save_option)) {
    result.findings.push_back(save(run.bench().machine(), result));
    if (result.findings.back().severity != Severity::note) status = exit_status::failed;
  }
  return run.finish(render(run.style(), result), result.findings, status);
}

}  // namespace

Command bandwidth_command() {
  return {.name = "bench bandwidth",
          .summary = "Measure the highest memory bandwidth ('bench' alone runs this)",
          .example = "bytelane bench bandwidth --kernel triad --threads 1 --size 1GB",
          .options = listed(kernel_option, threads_option, total_size_option, streaming_option,
                            isa_option(), save_option, output_options()),
          .run = run_bandwidth,
          .stands_for_group = true};
}

}  // namespace bytelane::cli
