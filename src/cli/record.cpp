#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/whole_machine.hpp"
#include "store/recording.hpp"

namespace bytelane::cli {
namespace {

int run_record(const Arguments& arguments, const Environment& environment) {
  const auto path = arguments.text("--output");
  if (!path) throw bad_input("record needs a file to write: -o FILE");
  if (path == "-")
    throw bad_input("a recording is binary, and goes to a file; --json prints the run");
  RecordingWriter writer(*path, arguments.has("--force"));
  WholeMachine whole(arguments, environment);
  whole.measurement.plan.label = arguments.text("--label").value_or("");
  whole.measurement.layout.with_intervals = format_of(arguments) != Format::table;
  whole.measurement.recorder = &writer;
  whole.measurement.info = whole.info();
  Arguments for_printing = arguments;
  for_printing.remove("--output");
  return measure(whole.measurement, whole.machine, for_printing, environment);
}

}  // namespace

Command record_command() {
  return {.name = "record",
          .summary = "Save cores, DRAM and NVLink each second, for report and top --replay",
          .example = "bytelane record -o job.bytelane -- ./my_program",
          .option_sets = {{output_option("-o,--output", "The recording"),
                           {"--force", "", "Replace the file if it exists"},
                           {"--label", "TEXT", "A remark that every view of the recording shows"}},
                          format_options(
                              "table (only the summary), or json or csv (every interval too)"),
                          timing_options(),
                          whole_machine_options(),
                          verdict_options()},
          .takes_command = true,
          .run = run_record};
}

}  // namespace bytelane::cli
