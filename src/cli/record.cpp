#include "cli/anonymous.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/whole_machine.hpp"

namespace bytelane::cli {
namespace {

constexpr Flag force_option{"--force", "Replace the file if it exists"};
constexpr TextOption label_option{"--label", "TEXT",
                                  "A note to show in every report of this recording"};

// Catches "record -o run --json >run". With a command we print to stderr, so -o /dev/stdout is
// safe.
void refuse_own_streams(const std::string& path, const Arguments& arguments,
                        const Environment& environment) {
  const bool may_be_stdout = !arguments.command.empty() && path.starts_with("/dev/");
  if (leads_to(path, environment.error_descriptor) ||
      (leads_to(path, environment.out_descriptor) && !may_be_stdout)) {
    throw Error(ErrorKind::bad_input, "text would be printed into the recording, " + path,
                "send stdout and stderr somewhere else");
  }
}

int run_record(const Arguments& arguments, const Environment& environment) {
  const auto path = arguments[output_option];
  if (!path) throw bad_input("record needs a file to write: -o FILE");
  if (path == "-")
    throw bad_input("a recording is binary, so -o needs a file name; --json prints the run");
  refuse_own_streams(*path, arguments, environment);
  RecordingWriter writer(*path, arguments.has(force_option));
  WholeMachine whole(arguments, environment);
  whole.measurement.plan.label = arguments[label_option].value_or("");
  whole.layout.with_intervals = format_of(arguments) != Format::table;
  whole.measurement.recorder = &writer;
  if (arguments.has(anonymous_option)) {
    make_anonymous(whole.measurement.info, whole.measurement.plan);
    whole.layout.subject = whole.measurement.info.subject;
  }
  Arguments for_printing = arguments;
  for_printing.remove(output_option);
  return measure(std::move(whole.measurement), whole.layout, whole.machine, for_printing,
                 environment);
}

}  // namespace

Command record_command() {
  return {
      .name = "record",
      .summary = "Record core, DRAM and link counters each second, for report and top --replay",
      .example = "bytelane record -o job.bytelane -- ./my_program",
      .options = listed(
          with_help(output_option, "Write the recording to FILE"), force_option, label_option,
          anonymous_option,
          with_help(format_option,
                    "What to print: table (only the summary), or json or csv (every interval too)"),
          json_option, timing_options(), whole_machine_options(), verdict_options()),
      .takes_command = true,
      .run = run_record};
}

}  // namespace bytelane::cli
