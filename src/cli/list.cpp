#include "cli/dram_options.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "diagnose/event_list.hpp"
#include "sources/metrics/metric_list.hpp"
#include "views/reports/reports.hpp"

namespace bytelane::cli {
namespace {

constexpr TextOption search_option{
    "PATTERN", "",
    "Part of an event or PMU name, a glob, or a category: hw, sw, cache, pmu or metrics"};
constexpr Flag controllers_option{"--controllers",
                                  "List the memory controllers that bytelane knows"};

int list_controllers(std::vector<ControllerTable> tables, const Arguments& arguments,
                     const Environment& environment) {
  tables.insert(tables.end(), controller_tables().begin(), controller_tables().end());
  tables.insert(tables.end(), fallback_tables().begin(), fallback_tables().end());
  Output output(arguments, environment);
  output.finish(render(output.style(), tables));
  return exit_status::done;
}

int run_list(const Arguments& arguments, const Environment& environment) {
  arguments.forbid_together(controllers_option, {search_option});
  // Every file is read, whichever list is asked for, so that a bad one is always reported.
  const auto users_tables = controller_tables_of(arguments);
  const Machine machine = machine_of(arguments, environment);
  const Resolver resolver(machine, definitions_of(arguments, machine));
  const auto users_metrics = metric_request_of(arguments).definitions;
  if (arguments.has(controllers_option))
    return list_controllers(users_tables, arguments, environment);
  Output output(arguments, environment);
  const std::string pattern = arguments[search_option].value_or("");
  output.finish(pattern == "metrics" || pattern == "metric"
                    ? metric_list(output.style(), resolver, users_metrics)
                    : render(output.style(), list_events(*environment.kernel, resolver, pattern)));
  return exit_status::done;
}

}  // namespace

Command list_command() {
  return {
      .name = "list",
      .summary = "List events, their codes, and whether they can be counted here",
      .example = "bytelane list 'unc_m_rd_cas_rank*.allbanks'",
      .options = listed(search_option, controllers_option, controller_file_option,
                        event_file_option, metric_file_option, sysroot_option, output_options()),
      .run = run_list};
}

}  // namespace bytelane::cli
