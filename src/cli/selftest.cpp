#include "bench/selftest.hpp"

#include "bench/gpu_selftest.hpp"
#include "cli/output.hpp"
#include "views/reports/reports.hpp"

namespace bytelane::cli {
namespace {

constexpr WholeOption<int, 0> cpu_option{
    "-C,--cpu", "The CPU to run on; default: the last of the fastest cores"};
constexpr WholeOption<std::uint64_t> reads_option{"--reads",
                                                  "Number of DRAM reads to make; default: 163840"};
constexpr SizeOption stride_option{"--stride",
                                   "Bytes between reads, a multiple of 64; default: 64"};
constexpr WholeOption<int, 0> tested_gpu_option{
    "--gpu", "Check this GPU's counters instead, by copying a known number of bytes"};

int check_counters(const Arguments& arguments, const Environment& environment) {
  arguments.forbid_together(tested_gpu_option, {cpu_option, reads_option, stride_option});
  SelftestOptions options{.cpu = arguments[cpu_option]};
  options.reads = arguments[reads_option].value_or(options.reads);
  options.stride_bytes = arguments[stride_option].value_or(options.stride_bytes);
  Output output(arguments, environment);
  Kernel& kernel = *environment.kernel;
  const Machine machine(kernel);
  const auto gpu = arguments[tested_gpu_option];
  const SelftestResult result =
      gpu ? run_gpu_selftest(kernel, machine, environment.nvml_library, *gpu)
          : run_selftest(kernel, machine, options);
  output.finish(render(output.style(), result));
  if (result.has(Verdict::fail)) return exit_status::check_failed;
  const bool counted = result.has(Verdict::pass) || result.has(Verdict::too_noisy);
  return counted ? exit_status::done : exit_status::nothing_measurable;
}

}  // namespace

Command selftest_command() {
  return {.name = "selftest",
          .summary = "Check the counters against a known number of DRAM reads, or of GPU copies",
          .example = "bytelane selftest --cpu 0",
          .options =
              listed(cpu_option, reads_option, stride_option, tested_gpu_option, output_options()),
          .run = check_counters};
}

}  // namespace bytelane::cli
