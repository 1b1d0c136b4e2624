#include "cli/output.hpp"
#include "cli/target_options.hpp"
#include "processes/process_traffic.hpp"
#include "processes/process_view.hpp"
#include "processes/working_set.hpp"
#include "system/affinity.hpp"

namespace bytelane::cli {
namespace {

constexpr Flag working_set_option{
    "--working-set",
    "Measure how much memory each process touches; this clears the kernel's page-referenced bits"};
constexpr TimeOption period_option{
    "--duration",
    "Measure rates over TIME, or until Ctrl-C with 0; for --working-set, 1 s by default"};
constexpr ChoiceOption<ProcessFigure> sort_option{
    "--sort", "FIGURE",
    "Sort by resident (the default), huge, swap, touched, faults, major, stall, misses or traffic",
    process_sort_names};
constexpr std::array ps_levels{"process", "cgroup"};
constexpr ChoiceOption<> ps_level_option{
    "--by", "LEVEL", "Show a row per process (the default) or per cgroup", ps_levels};
constexpr WholeOption most_rows_option{
    "--top", "Show the first N rows; default: 20 in a table, all in JSON and CSV"};
constexpr std::size_t usual_rows = 20;

std::optional<Nanoseconds> period_of(const Arguments& arguments, ProcessFigure order) {
  if (order == ProcessFigure::touched && !arguments.has(working_set_option))
    throw bad_input("--sort touched needs --working-set");
  if (const auto period = arguments[period_option]) return period;
  const bool needs_one = arguments.has(working_set_option) || order >= ProcessFigure::misses;
  return needs_one ? std::optional<Nanoseconds>(std::chrono::seconds(1)) : std::nullopt;
}

// Ctrl-C ends the period early; a period of 0 lasts until then.
void measure_period(ProcessList& list, Nanoseconds period, std::size_t counted_rows,
                    const std::vector<int>& named, Kernel& kernel, const Machine& machine) {
  const SignalScope signals;
  ProcessScan before = scan_now(kernel, machine, named);
  sort_by(before.rows, ProcessFigure::resident);
  ProcessTraffic traffic(kernel, machine,
                         std::span(before.rows).first(std::min(counted_rows, before.rows.size())));
  const auto begun =
      list.has_working_set ? begin_working_sets(kernel, machine, before.rows) : std::set<int>{};
  const Nanoseconds end =
      period == Nanoseconds::zero() ? Nanoseconds::max() : kernel.now() + period;
  while (kernel.wait_until(end).value_or(Signal{}).number == SIGCHLD) {
  }
  ProcessScan now = scan_now(kernel, machine, named);
  list.seconds = to_seconds(now.time - before.time);
  list.rows = rows_between(before, std::move(now));
  traffic.add_to(list);
  if (!list.has_working_set) return;
  add_working_sets(machine, begun, list.rows);
  list.caches = caches_of(machine, allowed_cpus().front());
  list.findings.push_back(
      {"whole_pages", Severity::note, "touched",
       "a whole page is counted if any byte of it was touched, even a 2 MiB huge page. "
       "Shared libraries' pages count if any process touched them"});
}

int run_ps(const Arguments& arguments, const Environment& environment) {
  const Machine machine(*environment.kernel);
  const std::vector<int> named = arguments[pids_option];
  ProcessList list{.is_by_cgroup = arguments[ps_level_option] == 1U,
                   .has_working_set = arguments.has(working_set_option)};
  const ProcessFigure order = arguments[sort_option].value_or(
      list.has_working_set ? ProcessFigure::touched : ProcessFigure::resident);
  const auto period = period_of(arguments, order);
  Output output(arguments, environment);
  constexpr auto all = std::numeric_limits<std::size_t>::max();
  std::size_t detailed_rows = named.empty() ? usual_rows : all;
  if (const auto top = arguments[most_rows_option]) detailed_rows = static_cast<std::size_t>(*top);
  const bool shows_all = output.style().format != Format::table && !arguments.has(most_rows_option);

  if (period) {
    const bool counts_all = order != ProcessFigure::resident || list.is_by_cgroup;
    measure_period(list, *period, counts_all ? all : detailed_rows, named, *environment.kernel,
                   machine);
  } else {
    list.rows = scan_now(*environment.kernel, machine, named).rows;
  }
  if (order == ProcessFigure::huge || list.is_by_cgroup) {
    for (ProcessRow& row : list.rows) add_huge_pages(machine, row);
  }
  if (list.is_by_cgroup) list.rows = summed_by_cgroup(list.rows);
  sort_by(list.rows, order);
  const bool has_order = !list.rows.empty() && list.rows.front()[order];
  list.all_rows = list.rows.size();
  detailed_rows = std::min(detailed_rows, list.all_rows);
  if (!shows_all) list.rows.resize(detailed_rows);
  if (!list.is_by_cgroup) {
    for (ProcessRow& row : list.rows) add_huge_pages(machine, row);
    add_nodes(machine, std::span(list.rows).first(detailed_rows));
  }
  if (!has_order && order >= ProcessFigure::stall) {
    list.findings.push_back({"not_measured", Severity::note, "the figure to sort by",
                             "stalls need cgroup version 2 and PSI, misses need a PMU, and traffic "
                             "needs a resctrl group",
                             "see 'bytelane doctor'"});
  }
  output.finish(render(output.style(), list));
  return has_order ? exit_status::done : exit_status::nothing_measurable;
}

}  // namespace

Command ps_command() {
  return {.name = "ps",
          .summary = "List processes by memory use, page faults, stalls or working set",
          .example = "bytelane ps --sort faults --duration 1",
          .options = listed(with_help(pids_option, "Only these processes"), working_set_option,
                            period_option, sort_option, ps_level_option, most_rows_option,
                            output_options()),
          .run = run_ps};
}

}  // namespace bytelane::cli
