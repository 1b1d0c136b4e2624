#include "cli/saved_runs.hpp"

#include <filesystem>

#include "base/command_line.hpp"
#include "cli/anonymous.hpp"
#include "cli/dram_options.hpp"
#include "cli/frame_printer.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/shared_options.hpp"
#include "session/replay.hpp"
#include "session/saved_files.hpp"
#include "sources/dram/dimms/machine_memory.hpp"
#include "views/bottleneck_view.hpp"
#include "views/page/run_page.hpp"
#include "views/perfetto.hpp"

namespace bytelane::cli {
namespace {

Span span_of(const Arguments& arguments) {
  const auto end = arguments[end_option];
  const Span span{to_seconds(arguments[start_option].value_or(Nanoseconds{})),
                  end ? to_seconds(*end) : std::numeric_limits<double>::infinity()};
  if (span.end_seconds <= span.start_seconds) throw bad_input("--end must come after --start");
  return span;
}

// The line that sums a run up can come before its intervals only if the run can be read twice.
std::string opening_line(const Arguments& arguments, const InputsOption& files,
                         const Style& style) {
  for (const std::string& path : arguments[files]) {
    if (std::error_code unknown; path == "-" || !std::filesystem::is_regular_file(path, unknown))
      return {};
  }
  const auto run = saved_run_of(arguments, files);
  Replay replay(*run, span_of(arguments));
  auto frame = replay.next();
  if (!frame || !replay.summary().has<Bottleneck>()) return {};
  while (frame) frame = replay.next();
  return bottleneck_line(style, replay.summary()) + "\n";
}

}  // namespace

std::unique_ptr<SavedRun> saved_run_of(const Arguments& arguments, const InputsOption& files) {
  auto run = open_saved_run(arguments[files], {.interval = schedule_of(arguments, {}).interval,
                                               .links = link_assumptions_of(arguments),
                                               .gpus = arguments[gpus_option]});
  Plan& plan = run->plan;
  run->info.subject = title_without_values(run->info.subject);
  if (arguments.has(anonymous_option)) make_anonymous(run->info, plan);
  plan.bottleneck_in = BottleneckIn::summary;
  plan.thresholds = thresholds_of(arguments, plan.thresholds);
  if (arguments.has(peak_option) || arguments.has(dimms_option))
    dram_of(plan).limits.stated_peak = arguments[peak_option];
  if (const auto dimms = arguments[dimms_option])
    add_layout(plan, read_memory_layout(*dimms, nullptr));
  add_metrics_to_saved(plan, metric_request_of(arguments));
  return run;
}

int report_saved_run(const Arguments& arguments, const Environment& environment,
                     const InputsOption& files) {
  const Span span = span_of(arguments);
  const auto run = saved_run_of(arguments, files);
  const bool makes_file = arguments.has(html_option) || arguments.has(perfetto_option);
  const bool with_intervals = !makes_file && !arguments.has(summary_option);
  FramePrinter printer({.subject = run->info.subject,
                        .scope = run->info.scope,
                        .sockets_only = arguments.has(by_option, RowLevel::socket),
                        .gpus_only = arguments.has(by_option, RowLevel::gpu),
                        .with_intervals = with_intervals},
                       arguments, environment);
  auto page = file_output(arguments, html_option, environment);
  auto trace_file = file_output(arguments, perfetto_option, environment);
  PerfettoTrace trace(run->info.subject +
                      (run->plan.label.empty() ? "" : " [" + run->plan.label + "]"));
  Overview overview;

  const WriteErrorScope errors_not_signals;
  if (const Style style = printer.output().style();
      with_intervals && style.format == Format::table) {
    if (const auto line = opening_line(arguments, files, style); !line.empty())
      printer.output().write(line);
  }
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

}  // namespace bytelane::cli
