#include "cli/measurement.hpp"

#include "base/command_line.hpp"
#include "cli/frame_printer.hpp"
#include "cli/shared_options.hpp"

namespace bytelane::cli {

int measure(Measurement measurement, const FrameLayout& layout, const Machine& machine,
            const Arguments& arguments, const Environment& environment, std::string_view way_out) {
  if (arguments.has(dry_run_option)) {
    Output output(arguments, environment);
    output.finish(render(output.style(), measurement.plan));
    if (!measurement.plan.counters.empty()) return exit_status::done;
    throw unavailable(first_unavailable_row(measurement.plan).value_or(Reason{}));
  }
  measurement.command = arguments.command;
  if (measurement.info.subject.empty())
    measurement.info = run_info(machine, layout.subject, layout.scope);
  FramePrinter printer(layout, arguments, environment);
  const bool is_table = printer.output().style().format == Format::table;
  const SignalScope signals;
  int status = exit_status::done;
  // If nothing can be counted, JSON and CSV get rows of nulls, and a table gets only the cause.
  auto [refusal, command_status, stop_signal] = run_measurement(
      *environment.kernel, machine, measurement, signals,
      {[&](const Frame& frame) { return printer.print_interval(frame); },
       [&](const Error& error) {
         print_error(environment, error);
         status = exit_status::failed;
       },
       [&](const Frame& summary, const RunOutcome& so_far) {
         const int verdict = so_far.why_nothing_counts && is_table && !layout.lists_causes
                                 ? status
                                 : printer.print_summary(summary);
         if (status == exit_status::done) status = verdict;
       }});
  if (!refusal) return command_status != 0 ? command_status : status;
  refusal->cause =
      fmt::format("nothing can be measured{}: {}",
                  arguments.command.empty() ? "" : ", so the command was not run", refusal->cause);
  refusal->fix += fmt::format("{}{}", refusal->fix.empty() || way_out.empty() ? "" : "; ", way_out);
  if (is_table || !printer.output().is_error_stream())
    print_error(environment, unavailable(*refusal));
  return exit_status::nothing_measurable;
}

std::string quoted_command(const std::vector<std::string>& command) {
  constexpr std::size_t most_bytes = 60;
  const auto shown = without_values(command);
  std::string text = shown.at(0);
  for (auto word = shown.begin() + 1; word != shown.end(); ++word) {
    if (text.size() + word->size() > most_bytes) return "'" + text + " ...'";
    text += " " + *word;
  }
  return "'" + text + "'";
}

}  // namespace bytelane::cli
