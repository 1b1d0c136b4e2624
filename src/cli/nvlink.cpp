#include "base/text.hpp"
#include "cli/measurement.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/output.hpp"
#include "cli/saved_runs.hpp"
#include "cli/shared_options.hpp"
#include "sources/nvlink/link_views.hpp"
#include "sources/nvlink/verify_links.hpp"

namespace bytelane::cli {
namespace {

enum class LinkLevel : std::uint8_t { gpu, link };
constexpr std::array link_levels{"gpu", "link"};
constexpr ChoiceOption<LinkLevel> link_level_option{
    "--by", "LEVEL", "Show a row per gpu or per link (the default); JSON and CSV always have both",
    link_levels};
constexpr Flag topology_option{"--topology", "Show how the GPUs are connected"};
constexpr Flag verify_option{"--verify", "Compare bytelane's byte totals with nvidia-smi's"};
constexpr InputsOption logs_option{
    "--from", "Read saved dcgmi dmon, dcgm-exporter or nvidia-smi nvlink output", Repeats::values};

void check_nvlink_modes(const Arguments& arguments) {
  arguments.forbid_together(topology_option, {verify_option});
  for (const Flag& mode : {topology_option, verify_option})
    arguments.forbid_together(mode, {logs_option, fail_on_option});
  for (const Option& mode : listed(topology_option, logs_option)) {
    arguments.forbid_together(mode, {duration_option, link_source_option});
    if (arguments.has(mode) && !arguments.command.empty()) {
      throw bad_input("{} takes no command, but '{}' follows", mode.key(),
                      arguments.command.front());
    }
  }
}

int show_topology(const Arguments& arguments, const Environment& environment) {
  Output output(arguments, environment);
  LinkTopology topology = NvmlMachine(environment.nvml_library).topology();
  select_gpus(topology.gpus, arguments[gpus_option]);
  output.finish(render(output.style(), topology));
  if (std::ranges::any_of(topology.gpus, active_links)) return exit_status::done;
  throw unavailable(topology.gpus.front().unavailable.value_or(Reason{"no NVLink is active"}));
}

int verify_against_nvidia_smi(const Measurement& measurement, const Machine& machine,
                              const Arguments& arguments, const Environment& environment) {
  using Verdict = LinkCheck::Verdict;
  Kernel& kernel = *environment.kernel;
  Output output(arguments, environment);
  CounterSet counters(kernel, machine, measurement.plan);
  if (!counters.counts_anything()) throw unavailable(counters.first_refusal().value_or(Reason{}));

  const SignalScope signals;
  std::optional<ChildProcess> child;
  if (!arguments.command.empty()) child.emplace(arguments.command, signals);
  const LinkVerification result =
      verify_links(kernel, counters, measurement.schedule, {.command = child ? &*child : nullptr});
  output.finish(render(output.style(), result));
  std::optional<int> stop_signal;
  const int status = child ? wait_for_exit(kernel, *child, stop_signal) : 0;
  if (status != 0) return status;
  if (result.has(Verdict::fail)) return exit_status::check_failed;
  if (std::ranges::any_of(result.checks, [](const LinkCheck& check) {
        return check.bytes.has_value() != check.reference_bytes.has_value();
      })) {
    throw unavailable({"some links have a figure from only one of nvidia-smi and bytelane"});
  }
  if (result.has(Verdict::pass)) return exit_status::done;
  throw unavailable(result.has(Verdict::no_traffic)
                        ? Reason{"the links carried too little traffic to compare",
                                 "verify while a job uses them, or give a command to run after --"}
                        : Reason{"no link has a figure from both nvidia-smi and bytelane"});
}

int run_nvlink(const Arguments& arguments, const Environment& environment) {
  check_nvlink_modes(arguments);
  if (arguments.has(topology_option)) return show_topology(arguments, environment);
  if (arguments.has(logs_option)) return report_saved_run(arguments, environment, logs_option);

  Request request = request_of(arguments, environment);
  request.of<GpuRequest>() = gpu_request_of(arguments, environment);
  const Machine machine = machine_of(arguments, environment);
  const auto duration = schedule_of(arguments, {.duration = std::chrono::seconds(10)}).duration;
  const Measurement measurement{plan_of(machine, request), Schedule{request.interval, duration}};
  if (arguments.has(verify_option))
    return verify_against_nvidia_smi(measurement, machine, arguments, environment);
  FrameLayout layout{.subject = "NVLink traffic of all programs",
                     .scope = Scope::gpu,
                     .gpus_only = arguments.has(link_level_option, LinkLevel::gpu)};
  if (!arguments.command.empty()) layout.subject += " during " + quoted_command(arguments.command);
  return measure(measurement, layout, machine, arguments, environment);
}

}  // namespace

Command nvlink_command() {
  return {.name = "nvlink",
          .summary = "Show each NVLink's traffic and faults (by default each second for 10 s)",
          .example = "bytelane nvlink --by gpu --fail-on warning -- torchrun train.py",
          .options = listed(link_level_option, topology_option, verify_option, logs_option,
                            gpu_options(), timing_options(), verdict_options(), output_options()),
          .takes_command = true,
          .run = run_nvlink};
}

}  // namespace bytelane::cli
