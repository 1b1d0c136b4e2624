#include "base/text.hpp"
#include "cli/measurement.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/output.hpp"
#include "cli/saved_runs.hpp"
#include "cli/shared_options.hpp"
#include "collect/verify_links.hpp"
#include "views/reports.hpp"

namespace bytelane::cli {
namespace {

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

int show_topology(const Arguments& arguments, const Environment& environment) {
  Output output(arguments, environment);
  LinkTopology topology = NvmlMachine(environment.nvml_library).topology();
  select_gpus(topology.gpus, arguments.number_list("--gpu"));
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
  if (arguments.has("--from")) return report_saved_run(arguments, environment, "--from");

  Measurement measurement{.plan = Plan{.thresholds = thresholds_of(arguments)},
                          .layout = FrameLayout{.subject = "NVLink traffic of all programs",
                                                .scope = Scope::gpu,
                                                .gpus_only = arguments.has("--by", "gpu")},
                          .schedule = schedule_of(arguments, {.duration = seconds(10)})};
  const Nanoseconds interval = measurement.schedule.interval.value_or(seconds(1));
  measurement.schedule.interval = interval;
  if (!arguments.command.empty()) {
    measurement.layout.subject += " during " + quoted_command(arguments.command);
  }
  GpuSet gpus(*environment.kernel, gpu_request_of(arguments, environment, interval));
  measurement.gpus = &gpus;
  if (arguments.has("--fail-on"))
    measurement.if_nothing_counts = IfNothingCounts::watch_link_health;
  const Machine machine = machine_of(arguments, environment);
  return arguments.has("--verify")
             ? verify_against_nvidia_smi(measurement, machine, arguments, environment)
             : measure(measurement, machine, arguments, environment);
}

}  // namespace

Command nvlink_command() {
  return {.name = "nvlink",
          .summary = "Show each NVLink's traffic and faults (by default each second for 10 s)",
          .example = "bytelane nvlink --by gpu --fail-on warning -- torchrun train.py",
          .option_sets =
              {{one_of({"gpu", "link"},
                       {"--by", "LEVEL", "gpu or link (the default); JSON and CSV have both"}),
                {"--topology", "", "Show how the GPUs are connected"},
                {"--verify", "", "Compare our byte totals with nvidia-smi's"},
                input_option("--from",
                             "Read saved dcgmi dmon, dcgm-exporter or nvidia-smi nvlink output",
                             Repeats::values)},
               gpu_options(),
               timing_options(),
               verdict_options(),
               output_options()},
          .takes_command = true,
          .run = run_nvlink};
}

}  // namespace bytelane::cli
