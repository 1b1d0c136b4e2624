#include "base/text.hpp"
#include "cli/measurement.hpp"
#include "cli/nvlink_options.hpp"
#include "sources/links/path_request.hpp"

namespace bytelane::cli {
namespace {

constexpr TextsOption kinds_option{
    "--kind", "KINDS", "Only these kinds of link: socket,pcie,cxl,gpu-memory,c2c", Repeats::option};
constexpr ChoiceOption<GpuFeed> gpu_feed_option{
    "--source", "SOURCE", "For GPUs: gpm, dcgm or nvml; default: the first that works",
    gpu_feed_names};

std::vector<PathKind> path_kinds_of(const Arguments& arguments) {
  std::vector<PathKind> kinds;
  for (const std::string& list : arguments[kinds_option]) {
    for (const auto word : split(list, ',')) {
      const auto kind = path_kind_named(lower_case(trim(word)));
      if (!kind)
        throw bad_input("--kind takes {}, not '{}'", fmt::join(path_kind_names, ", "), word);
      kinds.push_back(*kind);
    }
  }
  return kinds;
}

int run_links(const Arguments& arguments, const Environment& environment) {
  Request request = request_of(arguments, environment);
  auto& paths = request.of<PathRequest>() = {.library = environment.nvml_library,
                                             .gpus = arguments[gpus_option]};
  if (arguments.has(kinds_option)) paths.kinds = path_kinds_of(arguments);
  if (const auto feed = arguments[gpu_feed_option]) paths.feeds = {*feed};
  const Machine machine = machine_of(arguments, environment);
  const Schedule asked = schedule_of(arguments, {usual_interval, std::chrono::seconds(10)});
  FrameLayout layout{.subject = "Link traffic of the whole machine",
                     .with_intervals = asked.interval.has_value(),
                     .lists_causes = true};
  if (!arguments.command.empty()) layout.subject += " during " + quoted_command(arguments.command);
  // Peaks and episodes need intervals, even where only the summary is shown.
  Measurement measurement{plan_of(machine, request), Schedule{request.interval, asked.duration}};
  measurement.plan.bottleneck_in = BottleneckIn::every_frame;
  return measure(std::move(measurement), layout, machine, arguments, environment);
}

}  // namespace

Command links_command() {
  return {.name = "links",
          .summary = "Show GPU memory, PCIe, CXL and socket links, and which is nearest its limit",
          .example = "bytelane links --kind pcie,gpu-memory -- python train.py",
          .options = listed(kinds_option, gpus_option, gpu_feed_option, sampling_options(),
                            verdict_options(), output_options(), narrow_option),
          .takes_command = true,
          .run = run_links};
}

}  // namespace bytelane::cli
