#include "cli/stat_plan.hpp"

#include "cli/dram_options.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/perf_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/target_options.hpp"

namespace bytelane::cli {
namespace {

void note_unused_dram_options(Plan& plan, const Arguments& arguments) {
  const char* cause = arguments.has(metric_option) && !arguments.has(event_option) ? "-M" : "-e";
  for (const Option& option : dram_options()) {
    if (!arguments.has(option)) continue;
    plan.findings.push_back(
        {"option_ignored", Severity::note, option.key(),
         fmt::format("with {}, stat counts only those events, and has no DRAM rows", cause),
         fmt::format("leave out {}, or use mem or record", cause)});
  }
}

}  // namespace

Plan stat_plan_of(const Arguments& arguments, const Environment& environment,
                  const Machine& machine, const Target& target, bool has_command) {
  Request request = request_of(arguments, environment);
  request.of<CoreRequest>() = core_request_of(arguments, machine, target);
  const DramRequest dram = dram_request_of(arguments);  // reports a bad file even if unused
  auto& metrics = request.of<MetricRequest>() = metric_request_of(arguments);
  metrics.source_options.of<DramRequest>() = dram;
  metrics.source_options.of<GpuRequest>() = gpu_request_of(arguments, environment);
  auto& core = request.of<CoreRequest>();
  core.with_levels = metrics.empty();
  core.offers_usage = true;
  core.has_command = has_command && !arguments.has(pids_option) && !arguments.has(tids_option);
  apply_perf_options(core, arguments, !metrics.empty());
  if (core.groups.empty() && metrics.empty()) request.of<DramRequest>() = dram;
  Plan plan = plan_of(machine, request);
  if (dram_of(plan).rows.empty()) note_unused_dram_options(plan, arguments);
  return plan;
}

}  // namespace bytelane::cli
