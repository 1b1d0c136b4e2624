#include "session/measurement.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>
#include "analysis/run_facts.hpp"
#include "base/command_line.hpp"
#include "processes/memory_shortage.hpp"
#include "processes/memory_watch.hpp"
#include "session/counting_gate.hpp"
#include "session/frame_batcher.hpp"
#include "system/descendant_watch.hpp"
#include "system/processes.hpp"

namespace bytelane {
namespace {

CommandUsage usage_of(const ChildProcess& ended) {
  const rusage& usage = ended.usage();
  return {ended.cpu_seconds() - ended.kernel_seconds(), ended.kernel_seconds(),
          1024 * static_cast<double>(usage.ru_maxrss), static_cast<double>(usage.ru_minflt),
          static_cast<double>(usage.ru_majflt)};
}

// An interval of no length, so that every source has its rows.
Window empty_run(CounterSet& counters, Timeline& timeline) {
  const Snapshot nothing = counters.snapshot();
  timeline.skip(nothing);
  timeline.add(nothing);
  return timeline.total().value_or(Window{});
}

std::optional<MemoryCgroup> cgroup_to_watch(const Machine& machine, const Measurement& asked) {
  if (!asked.processes.empty())
    return memory_cgroup_of(machine, std::to_string(asked.processes.front()));
  // In version 1 each controller has its own hierarchy, and runtimes use the same path in each.
  if (!asked.cgroup_directory.empty())
    return memory_cgroup_at(machine, cgroup_path(machine, asked.cgroup_directory));
  return asked.command.empty() ? std::nullopt : memory_cgroup_of(machine, "self");
}

class Runner {
 public:
  Runner(Kernel& kernel, const Machine& machine, const Measurement& asked,
         const SignalScope& signals, const RunObserver& observer)
      : kernel_(&kernel),
        machine_(&machine),
        asked_(&asked),
        signals_(&signals),
        observer_(&observer) {
    if (asked.control) control_.emplace(*asked.control);
    if (const auto cgroup = asked.watches_memory ? cgroup_to_watch(machine, asked) : std::nullopt)
      limits_.emplace(machine, *cgroup);
  }

  RunOutcome run_all() {
    for (bool has_more = true; has_more;) {
      run_script("--pre", asked_->before_each_run);
      if (asked_->syncs) sync();
      has_more = run_once();
      run_script("--post", asked_->after_each_run);
    }
    return outcome_;
  }

 private:
  void run_script(const char* option, const std::optional<std::string>& script) {
    if (!script) return;
    ChildProcess shell({"/bin/sh", "-c", *script}, *signals_);
    shell.start();
    std::optional<int> stop_signal;
    const int status = wait_for_exit(*kernel_, shell, stop_signal);
    if (status != 0 || stop_signal) {
      const std::string how =
          status == 0 ? "was interrupted" : fmt::format("ended with status {}", status);
      throw CommandError(fmt::format("{} '{}' {}", option, without_value(*script), how),
                         std::max(status, 1));
    }
  }

  // Returns the signal that ended the counting.
  std::optional<int> count(CounterSet& counters, Timeline& timeline, CountingGate& gate,
                           ChildProcess* command) {
    Workload workload{.command = command};
    if (command == nullptr && !asked_->processes.empty())
      workload.has_ended = [this] { return has_lost_its_processes(*machine_, *asked_); };
    if (control_) workload.wants_snapshot = [this] { return control_ && control_->has_command(); };
    FrameBatcher frames(*kernel_, timeline, asked_->schedule.interval, observer_->on_interval);
    RecordingWriter* recorder = asked_->recorder;
    const auto stop_signal =
        sample(*kernel_, counters, asked_->schedule, workload, [&](Snapshot snapshot) {
          // Only now, so that a mistyped command does not overwrite an older recording.
          if (recorder != nullptr && !timeline.origin)
            recorder->begin(counters.plan(), asked_->info);
          if (!timeline.origin) timeline.origin = snapshot.time + asked_->schedule.delay;
          if (!gate.admits(snapshot)) {
            const bool is_shown = frames.flush();
            timeline.skip(std::move(snapshot));
            return is_shown;
          }
          const bool is_recorded = recorder != nullptr && recorder->add(snapshot);
          const bool is_shown = frames.add(std::move(snapshot));
          return recorder != nullptr ? is_recorded : is_shown;
        });
    frames.flush();
    return stop_signal;
  }

  // True if another run should follow.
  bool run_once() {
    std::optional<ChildProcess> child;
    if (!asked_->command.empty()) child.emplace(asked_->command, *signals_);
    ChildProcess* command = child ? &*child : nullptr;
    CounterSet counters = open_measurement(*kernel_, *machine_, *asked_, command);
    Timeline timeline(counters.plan(), asked_->schedule.interval.has_value());
    if (!counters.counts_anything() && !(child && asked_->runs_command_uncounted)) {
      outcome_.why_nothing_counts =
          counters.first_refusal().value_or(Reason{"the process has exited"});
      Timeline unwatched(counters.plan(), false);
      observer_->on_summary(unwatched.summary({empty_run(counters, unwatched)}), outcome_);
      return false;
    }
    if (child && asked_->with_baselines) counters.take_baselines();
    // With processes to count, the command only sets the length of the run.
    Watches watches;
    if (child && asked_->processes.empty()) watches.start(*child, asked_->watches_memory);
    CountingGate gate(*asked_, control_ ? &*control_ : nullptr);
    auto stop_signal = count(counters, timeline, gate, command);
    const bool is_timed_out = child && asked_->ends_command && !child->status();
    if (is_timed_out) end(*child, stop_signal);

    Window total = total_of(counters, timeline);
    std::optional<double> cpu_seconds;
    if (child && watches.descendants) cpu_seconds = take_stock_of(*child, watches, total);
    widen_memory_findings(gate);
    if (is_timed_out) cpu_seconds.reset();
    if (cpu_seconds && asked_->with_children && !gate.has_been_shut())
      mark_detached(counters.plan(), total, *cpu_seconds);
    const int early_status = child && !is_timed_out ? child->status().value_or(0) : 0;
    finish_recording(cpu_seconds, early_status);
    // A run that was cut short would drag down the mean of those that were not.
    if (!stop_signal || windows_.empty())
      keep(std::move(total), timeline, cpu_seconds, early_status);
    const bool is_last = stop_signal || std::ssize(windows_) == asked_->runs;
    if (is_last) observer_->on_summary(summary_of(timeline), outcome_);
    const int status = child && !is_timed_out ? wait_for_exit(*kernel_, *child, stop_signal) : 0;
    if (status != 0) outcome_.command_status = status;
    outcome_.stop_signal = stop_signal;
    return !is_last;
  }

  void widen_memory_findings(const CountingGate& gate) {
    if (!gate.has_been_shut()) return;
    for (Finding& finding : memory_findings_)
      finding.evidence.insert(0, "in the whole run, including while counting was off, ");
  }

  void end(ChildProcess& child, std::optional<int>& stop_signal) const {
    child.forward({.number = SIGTERM});
    static_cast<void>(wait_for_exit(*kernel_, child, stop_signal));
  }

  static Window total_of(CounterSet& counters, Timeline& timeline) {
    if (const auto& total = timeline.total()) return *total;
    Window nothing = empty_run(counters, timeline);
    std::ranges::fill(nothing.tallies, Tally{.fault = Fault::never_enabled});
    return nothing;
  }

  struct Watches {
    void start(const ChildProcess& child, bool with_memory) {
      descendants.emplace(child);
      if (with_memory) memory.emplace(child.id());
    }
    std::optional<DescendantWatch> descendants;
    std::optional<MemoryWatch> memory;
  };

  // Notes its usage, and what outlives the count. Returns its CPU seconds, if it has ended.
  std::optional<double> take_stock_of(ChildProcess& child, Watches& watches, Window& total) {
    if (!child.status()) {
      uncounted_ = Uncounted::command;
      return std::nullopt;
    }
    if (watches.descendants && watches.descendants->sees_survivors())
      uncounted_ = Uncounted::descendants;
    CommandUsage& usage = total.usage.emplace(usage_of(child));
    if (watches.memory) {
      const MemorySeen seen = watches.memory->finish();
      const auto share = seen.huge_share(usage.peak_resident_bytes);
      usage.huge_share_sum = share.value_or(0);
      usage.huge_shares = share ? 1 : 0;
      memory_findings_ = memory_findings(*machine_, usage, seen);
    }
    return child.cpu_seconds();
  }

  void keep(Window run, const Timeline& timeline, std::optional<double> cpu_seconds, int status) {
    if (asked_->runs > 1)
      facts_.each_run.push_back(values_of(timeline.summary({run}), cpu_seconds));
    windows_.push_back(std::move(run));
    cpu_sum_ = cpu_sum_ && cpu_seconds ? std::optional(*cpu_sum_ + *cpu_seconds) : std::nullopt;
    if (status != 0) facts_.exit_status = status;
  }

  Frame summary_of(const Timeline& timeline) {
    Frame summary = timeline.summary(windows_);
    auto& findings = summary.findings;
    if (const auto finding = limits_ ? limits_->finding() : std::nullopt)
      memory_findings_.insert(memory_findings_.begin(), *finding);
    for (Finding& finding : memory_findings_) {
      const auto milder = std::ranges::find_if(
          findings, [&](const Finding& other) { return other.severity < finding.severity; });
      findings.insert(milder, std::move(finding));
    }
    if (uncounted_) findings.push_back(note_on(*uncounted_));
    if (control_ && !control_->first_unknown_command().empty()) {
      findings.push_back(
          {"control_ignored", Severity::warning, "--control",
           "'" + control_->first_unknown_command() + "' is not a known command, and was ignored",
           "send enable, disable or ping"});
    }
    if (cpu_sum_) facts_.cpu_seconds = *cpu_sum_ / summary.runs;
    facts_.info = asked_->info;
    summary.of<RunFacts>() = std::move(facts_);
    return summary;
  }

  void finish_recording(std::optional<double> cpu_seconds, int status) const {
    try {
      if (asked_->recorder != nullptr) asked_->recorder->finish(cpu_seconds, uncounted_, status);
    } catch (const Error& error) {
      observer_->on_lost_recording(error);
    }
  }

  Kernel* kernel_;
  const Machine* machine_;
  const Measurement* asked_;
  const SignalScope* signals_;
  const RunObserver* observer_;
  std::optional<ControlChannel> control_;
  std::optional<LimitWatch> limits_;
  std::vector<Window> windows_;
  RunFacts facts_;
  std::optional<double> cpu_sum_ = 0;     // none unless every run has its CPU time
  std::vector<Finding> memory_findings_;  // of the last run
  std::optional<Uncounted> uncounted_;
  RunOutcome outcome_;
};

}  // namespace

RunOutcome run_measurement(Kernel& kernel, const Machine& machine, const Measurement& measurement,
                           const SignalScope& signals, const RunObserver& observer) {
  return Runner(kernel, machine, measurement, signals, observer).run_all();
}

CounterSet open_measurement(Kernel& kernel, const Machine& machine, const Measurement& measurement,
                            const ChildProcess* command) {
  const auto& ids = measurement.processes;
  if (!ids.empty() && !measurement.are_threads)
    return attach_to_processes(kernel, machine, measurement.plan, ids, measurement.with_children);
  return {kernel,
          machine,
          measurement.plan,
          {.threads = ids.empty() ? std::vector{command != nullptr ? command->id() : 0} : ids,
           .with_children = measurement.with_children,
           .from_exec = ids.empty(),
           .cgroup_directory = measurement.cgroup_directory}};
}

bool has_lost_its_processes(const Machine& machine, const Measurement& measurement) {
  return !measurement.processes.empty() && std::ranges::none_of(measurement.processes, [&](int id) {
    return is_running(machine, id);
  });
}

RunInfo run_info(const Machine& machine, std::string subject, Scope scope) {
  return {std::move(subject), scope, facts_of(machine),
          machine.read("/proc/sys/kernel/hostname").value_or(""), std::time(nullptr)};
}

}  // namespace bytelane
