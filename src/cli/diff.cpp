#include <set>

#include "cli/diff_runs.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/simulate_options.hpp"
#include "compare/fleet_norms.hpp"
#include "compare/input/saved_result.hpp"
#include "compare/views/views.hpp"

namespace bytelane::cli {
namespace {

constexpr TextsOption operands_option{"FILE", "FILE", "BEFORE and AFTER; - is stdin",
                                      Repeats::values};
constexpr Flag run_option{"--run", "BEFORE and AFTER are shell commands, to be run in turns"};
constexpr Flag outliers_option{"--outliers", "Take a file from each node, and name the odd ones"};
constexpr TextsOption gate_option{
    "--gate", "NAME=SHARE",
    "Exit with 4 if figure NAME may have got worse by more than SHARE, such as task-clock=5%",
    Repeats::option};
constexpr std::array diff_formats{"table", "json", "csv", "markdown"};
constexpr ChoiceOption<> diff_format_option{
    "--format", "FORMAT", "table (the default), json, csv or markdown", diff_formats};

Options options_of_runs() {
  return listed(most_pairs_option, with_help(event_option, "With --run: the events, as in stat"),
                metric_option, simulate_options());
}

bool wants_markdown(const Arguments& arguments) {
  return arguments.spelling(diff_format_option) == diff_formats.back();
}

void check_diff_modes(const Arguments& arguments) {
  arguments.forbid_together(outliers_option, {run_option, gate_option});
  if (wants_markdown(arguments)) arguments.forbid_together(json_option, {diff_format_option});
  const auto operands = arguments[operands_option];
  if (!arguments.has(outliers_option) && operands.size() != 2) {
    throw Error(ErrorKind::bad_input,
                fmt::format("diff takes two {}, not {}",
                            arguments.has(run_option) ? "commands" : "files", operands.size()),
                arguments.has(run_option) ? "put each in quotes: --run './old 10' './new 10'"
                                          : "give BEFORE and AFTER, or many files with --outliers");
  }
  if (arguments.has(run_option)) return;
  for (const Option& option : options_of_runs()) {
    if (arguments.has(option)) throw bad_input("{} needs --run", option.key());
  }
  if (std::ranges::count(operands, "-") > 1) throw bad_input("only one file can be stdin");
  for (const std::string& path : operands) arguments.forbid_overwriting(path);
}

// Opened before the comparison, so that a bad path costs no run.
class SheetPrinter {
 public:
  SheetPrinter(const Arguments& arguments, const Environment& environment)
      : output_(arguments, environment),
        page_(file_output(arguments, html_option, environment)),
        is_markdown_(wants_markdown(arguments)),
        error_descriptor_(environment.error_descriptor) {}

  [[nodiscard]] const Style& style() const { return output_.style(); }

  void print(const compare::Sheet& sheet, const std::string& for_programs) {
    if (is_markdown_) {
      output_.finish(markdown(sheet));
    } else {
      output_.finish(style().format == Format::table ? terminal_text(style(), sheet)
                                                     : for_programs);
    }
    // CSV has no place for remarks, so they then go to stderr.
    if (!is_markdown_ && style().format == Format::csv)
      static_cast<void>(write_all(error_descriptor_, remarks_text({}, sheet)));
    if (page_) page_->finish(sheet_page(sheet));
  }

 private:
  Output output_;
  std::optional<Output> page_;
  bool is_markdown_;
  int error_descriptor_;
};

int show_outliers(const Arguments& arguments, const Environment& environment) {
  SheetPrinter printer(arguments, environment);
  compare::Fleet fleet;
  std::vector<Finding> unreadable;
  std::set<std::string> seen;
  for (const std::string& path : arguments[operands_option]) {
    try {
      if (seen.insert(path).second) fleet.add(compare::read_result(InputFile(path)));
    } catch (const Error& error) {
      unreadable.push_back({"unreadable", Severity::warning, path, error.what(), error.fix()});
    }
  }
  if (fleet.nodes.size() < compare::least_nodes) {
    for (const Finding& finding : unreadable)
      print_error(environment, {ErrorKind::bad_input, finding.evidence, finding.advice});
    throw bad_input("--outliers needs results from at least {} nodes, and has {}",
                    compare::least_nodes, fleet.nodes.size());
  }
  compare::OutlierReport report = find_outliers(fleet);
  if (report.figures == 0) {
    throw unavailable(
        {fmt::format("no figure was measured on {} of these nodes", compare::least_nodes),
         "run the same bytelane command on each, and look at its notes"});
  }
  report.findings.insert(report.findings.begin(), unreadable.begin(), unreadable.end());
  printer.print(sheet_of(report), for_programs(printer.style(), report));
  return exit_status::done;
}

RunComparison compare_operands(const std::vector<compare::Gate>& gates, const Arguments& arguments,
                               const Environment& environment) {
  const auto operands = arguments[operands_option];
  if (arguments.has(run_option))
    return compare_commands({operands[0], operands[1]}, gates, arguments, environment);
  compare::Result before = compare::read_result(InputFile(operands[0]));
  return {compare_results(std::move(before), compare::read_result(InputFile(operands[1])))};
}

int run_diff(const Arguments& arguments, const Environment& environment) {
  check_diff_modes(arguments);
  if (arguments.has(outliers_option)) return show_outliers(arguments, environment);
  std::vector<compare::Gate> gates;
  for (const std::string& text : arguments[gate_option]) gates.push_back(compare::parse_gate(text));
  SheetPrinter printer(arguments, environment);
  const auto [comparison, stop_signal] = compare_operands(gates, arguments, environment);
  const auto results = check_gates(gates, comparison);
  const Style& style = printer.style();
  printer.print(sheet_of(comparison, results), for_programs(style, comparison, results));

  // A CI log must show why the job failed, wherever the results went.
  const bool are_gates_shown =
      style.format == Format::csv || (style.format == Format::table && !wants_markdown(arguments) &&
                                      !arguments.has(output_option));
  int status = std::ranges::any_of(comparison.changes,
                                   [](const compare::Change& change) {
                                     return change.verdict != compare::Verdict::missing;
                                   })
                   ? exit_status::done
                   : exit_status::nothing_measurable;
  for (const auto& [gate, outcome, reason] : results) {
    if (outcome == compare::GateOutcome::passed) continue;
    status = exit_status::check_failed;
    if (!are_gates_shown) {
      print_error(environment,
                  {ErrorKind::failed, fmt::format("gate {} failed: {}", gate.text, reason)});
    }
  }
  return stop_signal ? exit_status::signalled + *stop_signal : status;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Compare two results or two commands, gate a commit, or find the odd node",
          .example = "bytelane diff before.json after.json --gate task-clock=5%",
          .options = listed(operands_option, gate_option, run_option, options_of_runs(),
                            outliers_option, diff_format_option, json_option, output_option,
                            with_help(html_option, "Also write an HTML page with a chart")),
          .run = run_diff};
}

}  // namespace bytelane::cli
