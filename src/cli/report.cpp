#include "cli/anonymous.hpp"
#include "cli/dram_options.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/output.hpp"
#include "cli/saved_runs.hpp"

namespace bytelane::cli {
namespace {

constexpr InputsOption files_option{
    "FILE", "A recording, or output of perf stat, nvidia-smi or DCGM; - is stdin", Repeats::values};

int run_report(const Arguments& arguments, const Environment& environment) {
  if (!arguments.has(files_option)) throw bad_input("report needs a file to read");
  return report_saved_run(arguments, environment, files_option);
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Show a recording, or the saved output of perf stat or of NVIDIA's tools",
      .example = "bytelane report job.bytelane --html job.html",
      .options = listed(
          files_option, start_option, end_option, summary_option, html_option, perfetto_option,
          anonymous_option, metric_option, metric_file_option,
          with_help(interval_option, "The time between samples, for output that has no timestamps"),
          by_option, peak_option, dimms_option, link_options(), verdict_options(), output_options(),
          narrow_option),
      .run = run_report};
}

}  // namespace bytelane::cli
