#include "cli/whole_machine.hpp"

#include "cli/dram_options.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/target_options.hpp"
#include "sources/links/path_request.hpp"

namespace bytelane::cli {

Options whole_machine_options() {
  return listed(pids_option, cgroup_option, event_option, event_file_option, metric_option,
                metric_file_option, dram_options(), gpu_options());
}

WholeMachine::WholeMachine(const Arguments& arguments, const Environment& environment,
                           const char* usual_events)
    : machine(machine_of(arguments, environment)) {
  std::tie(layout.scope, layout.subject) = subject_of(arguments);
  Request request = request_of(arguments, environment);
  request.wants_every_source = true;
  auto& core = request.of<CoreRequest>() = core_request_of(arguments, machine, {layout.scope});
  if (core.groups.empty() && usual_events != nullptr) core.groups = parse_events(usual_events);
  request.of<DramRequest>() = dram_request_of(arguments);
  const auto& gpus = request.of<GpuRequest>() = gpu_request_of(arguments, environment);
  auto& paths = request.of<PathRequest>() = {.library = gpus.library, .gpus = gpus.gpus};
  // DCGM's profiling blocks Nsight, so do not start it if the user chose another source.
  if (gpus.source && gpus.source != LinkSource::dcgm) std::erase(paths.feeds, GpuFeed::dcgm);
  request.of<MetricRequest>() = metric_request_of(arguments);
  measurement = {.plan = plan_of(machine, request),
                 .schedule = Schedule{request.interval, schedule_of(arguments, {}).duration},
                 .info = run_info(machine, layout.subject, layout.scope)};
  aim(measurement, arguments, machine);
}

}  // namespace bytelane::cli
