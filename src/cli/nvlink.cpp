#include "base/text.hpp"
#include "cli/measurement.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "collect/verify_links.hpp"
#include "store/nvlink_import.hpp"
#include "views/reports.hpp"

namespace bytelane::cli {
namespace {

constexpr std::size_t most_log_bytes = std::size_t{256} << 20U;

void check_nvlink_modes(const Arguments& arguments) {
  arguments.forbid_together("--topology", "--verify");
  for (const char* mode : {"--topology", "--verify"}) {
    for (const char* other : {"--from", "--fail-on"}) arguments.forbid_together(mode, other);
  }
  for (const char* mode : {"--topology", "--from"}) {
    for (const char* other : {"--duration", "--source"}) arguments.forbid_together(mode, other);
    if (arguments.has(mode) && !arguments.command.empty()) {
      throw bad_input("{} takes no command, but '{}' follows", mode, arguments.command.front());
    }
  }
}

FrameLayout link_layout(const Arguments& arguments, std::string subject) {
  return {.subject = std::move(subject),
          .scope = Scope::gpu,
          .gpus_only = arguments.choice("--by", {"gpu", "link"}) == 0U};
}

int show_topology(const Arguments& arguments, const Environment& environment) {
  Output output(arguments, environment);
  LinkTopology topology = NvmlMachine(environment.nvml_library).topology();
  select_gpus(topology.gpus, arguments.number_list("--gpu"));
  output.finish(render(output.style(), topology));
  if (std::ranges::any_of(topology.gpus, active_links)) return exit_status::done;
  throw unavailable(topology.gpus.front().unavailable.value_or(Reason{"no NVLink is active"}));
}

int report_saved_output(const Arguments& arguments, const Environment& environment) {
  std::vector<NamedText> files;
  for (const auto& path : arguments.all("--from")) {
    files.push_back({path, read_user_text(path == "-" ? "/dev/stdin" : path, most_log_bytes)});
  }
  const NvlinkImport saved(files, {.interval = schedule_of(arguments, {}).interval,
                                   .links = link_assumptions_of(arguments),
                                   .gpus = arguments.number_list("--gpu")});
  Plan plan = saved.plan();
  plan.thresholds = thresholds_of(arguments);
  return replay(
      plan, link_layout(arguments, "NVLink traffic in saved output"),
      [&, next = std::size_t{0}]() mutable -> std::optional<Snapshot> {
        if (next == saved.snapshots()) return std::nullopt;
        return saved.snapshot(next++);
      },
      arguments, environment);
}

int verify_against_nvidia_smi(const Measurement& measurement, const Machine& machine,
                              const Arguments& arguments, const Environment& environment) {
  using Verdict = LinkCheck::Verdict;
  Kernel& kernel = *environment.kernel;
  Output output(arguments, environment);
  CounterSet counters(kernel, machine, measurement.plan);
  counters.watch(*measurement.gpus);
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
                        ? Reason{"the links carried too little to compare",
                                 "verify while a job uses them, or give one after --"}
                        : Reason{"no link has a figure from both nvidia-smi and bytelane"});
}

int run_nvlink(const Arguments& arguments, const Environment& environment) {
  using std::chrono::seconds;
  check_nvlink_modes(arguments);
  if (arguments.has("--topology")) return show_topology(arguments, environment);
  if (arguments.has("--from")) return report_saved_output(arguments, environment);

  Measurement measurement{.plan = Plan{.thresholds = thresholds_of(arguments)},
                          .layout = link_layout(arguments, "NVLink traffic of all programs"),
                          .schedule = schedule_of(arguments, {.duration = seconds(10)})};
  const Nanoseconds interval = measurement.schedule.interval.value_or(seconds(1));
  measurement.schedule.interval = interval;
  if (!arguments.command.empty()) {
    measurement.layout.subject += " during " + quoted_command(arguments.command);
  }
  GpuSet gpus(*environment.kernel, gpu_request_of(arguments, environment, interval));
  measurement.gpus = &gpus;
  measurement.watches_link_health = arguments.has("--fail-on");
  const Machine machine = machine_of(arguments, environment);
  return arguments.has("--verify")
             ? verify_against_nvidia_smi(measurement, machine, arguments, environment)
             : measure(measurement, machine, arguments, environment);
}

}  // namespace

Command nvlink_command() {
  return {
      .name = "nvlink",
      .summary = "Show each NVLink's traffic and faults (by default each second for 10 s)",
      .example = "bytelane nvlink --by gpu --fail-on warning -- torchrun train.py",
      .option_sets = {{{"--by", "LEVEL", "gpu or link (the default); JSON and CSV have both"},
                       {"--topology", "", "Show how the GPUs are connected"},
                       {"--verify", "", "Compare our byte totals with nvidia-smi's"},
                       {.names = "--from",
                        .value_name = "FILE...",
                        .help = "Read saved dcgmi dmon, dcgm-exporter or nvidia-smi nvlink output",
                        .repeatable = true,
                        .takes_several = true}},
                      gpu_options(),
                      timing_options(),
                      verdict_options(),
                      output_options()},
      .takes_command = true,
      .run = run_nvlink};
}

}  // namespace bytelane::cli
