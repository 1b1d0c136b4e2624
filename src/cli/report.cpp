#include "cli/report.hpp"

#include <filesystem>

#include "cli/dram_options.hpp"
#include "cli/frame_printer.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/shared_options.hpp"
#include "diagnose/machine_memory.hpp"
#include "store/saved_files.hpp"
#include "views/html.hpp"
#include "views/perfetto.hpp"

namespace bytelane::cli {
namespace {

Span span_of(const Arguments& arguments) {
  const auto end = arguments.duration("--end");
  const Span span{to_seconds(arguments.duration("--start").value_or(Nanoseconds{})),
                  end ? to_seconds(*end) : std::numeric_limits<double>::infinity()};
  if (span.end_seconds <= span.start_seconds) throw bad_input("--end must come after --start");
  return span;
}

void protect_inputs(const Arguments& arguments, const std::string& files_key) {
  for (const char* key : {"--output", "--html", "--perfetto"}) {
    for (const auto& input : arguments.all(files_key)) {
      if (std::error_code error;
          std::filesystem::equivalent(input, arguments.text(key).value_or(""), error)) {
        throw bad_input("{} would overwrite {}, which is being read", key, input);
      }
    }
  }
}

int run_report(const Arguments& arguments, const Environment& environment) {
  if (!arguments.has("file")) throw bad_input("report needs a file to read");
  return report_saved_run(arguments, environment, "file");
}

}  // namespace

std::unique_ptr<SavedRun> saved_run_of(const Arguments& arguments, const std::string& files_key) {
  auto run =
      open_saved_run(arguments.all(files_key), {.interval = schedule_of(arguments, {}).interval,
                                                .links = link_assumptions_of(arguments),
                                                .gpus = arguments.number_list("--gpu")});
  Plan& plan = run->plan;
  plan.thresholds = thresholds_of(arguments, plan.thresholds);
  if (arguments.has("--peak") || arguments.has("--dimms"))
    plan.dram_limits.stated_peak = arguments.bytes_per_second("--peak");
  if (const auto dimms = arguments.text("--dimms"))
    add_layout(plan, read_memory_layout(*dimms, nullptr));
  return run;
}

int report_saved_run(const Arguments& arguments, const Environment& environment,
                     const std::string& files_key) {
  protect_inputs(arguments, files_key);
  const Span span = span_of(arguments);
  const auto run = saved_run_of(arguments, files_key);
  const bool makes_file = arguments.has("--html") || arguments.has("--perfetto");
  FramePrinter printer({.subject = run->info.subject,
                        .scope = run->info.scope,
                        .gpus_only = arguments.choice("--by", {"gpu", "link"}) == 0U,
                        .with_intervals = !makes_file && !arguments.has("--summary")},
                       arguments, environment);
  auto page = file_output(arguments, "--html", environment);
  auto trace_file = file_output(arguments, "--perfetto", environment);
  PerfettoTrace trace(run->info.subject +
                      (run->plan.label.empty() ? "" : " [" + run->plan.label + "]"));
  Overview overview;

  const WriteErrorScope errors_not_signals;
  Replay replay(*run, span);
  while (const auto frame = replay.next()) {
    if (!printer.print_interval(*frame)) break;
    if (page) overview.add(*frame);
    if (trace_file) trace_file->write(trace.render(*frame));
  }
  const Frame summary = replay.summary();
  if (page) page->finish(run_page(run->plan, run->info, overview, summary));
  if (trace_file) trace_file->finish(trace.render(summary));
  return printer.print_summary(summary);
}

Command report_command() {
  return {.name = "report",
          .summary = "Show a recording, or the saved output of perf stat or of NVIDIA's tools",
          .example = "bytelane report job.bytelane --html job.html",
          .option_sets = {{{.names = "file",
                            .value_name = "FILE...",
                            .help = "Recognised by content; - is stdin",
                            .repeatable = true,
                            .takes_several = true},
                           {"--start", "TIME", "Leave out the intervals before TIME"},
                           {"--end", "TIME", "And those after it"},
                           {"--summary", "", "Print only the summary"},
                           {"--html", "FILE", "Write one page with charts, which needs no network"},
                           {"--perfetto", "FILE", "Write Chrome's trace JSON"},
                           {"--interval", "TIME", "Between samples, for output that has no times"},
                           {"--by", "LEVEL", "gpu or link (the default)"},
                           peak_option(),
                           dimms_option()},
                          link_options(),
                          verdict_options(),
                          output_options()},
          .run = run_report};
}

}  // namespace bytelane::cli
