#include <cmath>
#include <csignal>

#include "cli/dram_options.hpp"
#include "cli/nvlink_options.hpp"
#include "cli/saved_runs.hpp"
#include "cli/target_options.hpp"
#include "cli/top_view.hpp"
#include "cli/whole_machine.hpp"
#include "processes/process_panel.hpp"
#include "session/replay.hpp"

namespace bytelane::cli {
namespace {

constexpr InputsOption replay_option{"--replay",
                                     "Replay a recording, or any other file that report reads"};

using namespace std::chrono_literals;

int top_live(const Arguments& arguments, const Environment& environment) {
  Kernel& kernel = *environment.kernel;
  WholeMachine whole(arguments, environment);
  whole.measurement.plan.bottleneck_in = BottleneckIn::every_frame;
  CounterSet counters = open_measurement(kernel, whole.machine, whole.measurement);
  ProcessPanel processes(kernel, whole.machine, whole.measurement.processes,
                         whole.measurement.cgroup_directory);
  const SignalScope signals;
  Terminal terminal;
  TopView view(
      terminal, counters.plan(),
      whole.layout.scope == Scope::machine ? whole.measurement.info.host : whole.layout.subject);
  Timeline timeline(counters.plan());
  Schedule schedule = whole.measurement.schedule;
  const Workload keys{.has_ended = [&] {
    view.take_keys();
    if (const int doublings = std::exchange(view.doublings, 0); doublings != 0) {
      const Nanoseconds old = schedule.interval.value_or(1s);
      schedule.interval = std::clamp<Nanoseconds>(doublings > 0 ? old * 2 : old / 2, 125ms, 64s);
      view.set_pace(fmt::format("every {:g} s", to_seconds(*schedule.interval)));
    }
    return view.has_quit || has_lost_its_processes(whole.machine, whole.measurement);
  }};
  view.set_pace(fmt::format("every {:g} s", to_seconds(schedule.interval.value_or(1s))));
  sample(kernel, counters, schedule, keys, [&](Snapshot snapshot) {
    if (const auto frame = timeline.add(std::move(snapshot)))
      view.add(*frame, timeline.summary(), processes.next());
    return true;
  });
  return exit_status::done;
}

int top_replay(const Arguments& arguments, const Environment& environment) {
  Kernel& kernel = *environment.kernel;
  const auto run = saved_run_of(arguments, replay_option);
  run->plan.bottleneck_in = BottleneckIn::every_frame;
  Replay replay(*run);
  auto frame = replay.next();
  static_cast<void>(replay.summary());  // an empty run throws before ncurses starts
  const SignalScope signals;
  Terminal terminal;
  TopView view(terminal, run->plan, run->info.subject);
  Nanoseconds shown_at{};
  double wait_seconds = 0;
  while (!view.has_quit) {
    view.doublings = std::clamp(view.doublings, -10, 6);
    const double speed = std::exp2(-view.doublings);
    if (frame && !view.is_paused && to_seconds(kernel.now() - shown_at) * speed >= wait_seconds) {
      view.add(*frame, replay.summary());
      shown_at = kernel.now();
      frame = replay.next();
      wait_seconds = frame ? frame->seconds : 0;
    }
    const char* ending = run->loss ? "CUT OFF HERE" : "END";
    view.set_pace(frame ? fmt::format("replay at {:g}x", speed) : ending);
    const auto signal = kernel.wait_until(kernel.now() + (speed > 8 && frame ? 1ms : 25ms));
    if (signal && signal->number != SIGCHLD) break;
    view.take_keys();
  }
  return exit_status::done;
}

int run_top(const Arguments& arguments, const Environment& environment) {
  arguments.forbid_together(
      replay_option, {duration_option, pids_option, cgroup_option, event_option, event_file_option,
                      controller_file_option, dram_source_option, link_source_option});
  return arguments.has(replay_option) ? top_replay(arguments, environment)
                                      : top_live(arguments, environment);
}

}  // namespace

Command top_command() {
  return {
      .name = "top",
      .summary = "Watch cores, DRAM channels, NVLinks and the other links on one screen",
      .example = "bytelane top --replay examples/emulated.bytelane",
      .options = listed(replay_option, threshold_option, timing_options(), whole_machine_options()),
      .run = run_top};
}

}  // namespace bytelane::cli
