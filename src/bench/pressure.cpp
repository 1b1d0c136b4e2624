#include "bench/pressure.hpp"

#include <unistd.h>

#include <algorithm>

#include "analysis/uncounted_work.hpp"
#include "base/command_line.hpp"
#include "base/units.hpp"
#include "bench/background_load.hpp"
#include "bench/stream_team.hpp"
#include "collect/sampling.hpp"
#include "system/affinity.hpp"
#include "system/child_process.hpp"
#include "system/descendant_watch.hpp"
#include "system/topology.hpp"

namespace bytelane {
namespace {

// The command and the hog get alternate cores, so that both run on each socket and shared cache.
// A core's threads stay together: sharing a core would slow a program that never touches memory.
void share_out_cores(PressureResult& result, const Bench& bench) {
  const auto cores = cores_of(bench.machine(), bench.cpus());
  if (cores.size() < 2) {
    throw unavailable(
        {fmt::format("pressure needs two cores, one for the command and one for the hog, and this "
                     "process may use only one{}",
                     bench.cpus().size() > 1 ? " (its CPUs are threads of one core)" : ""),
         "use a larger machine, or a wider cpuset"});
  }
  for (std::size_t core = 0; core < cores.size(); ++core) {
    auto& cpus = core % 2 == 0 ? result.command_cpus : result.hog_cpus;
    cpus.insert(cpus.end(), cores[core].begin(), cores[core].end());
  }
  std::ranges::sort(result.command_cpus);
  std::ranges::sort(result.hog_cpus);
}

// Its loads sweep the shared cache, and its streaming stores keep DRAM turning around.
Variant hog_variant() {
  Variant variant{.kernel = StreamKernel::triad, .streaming_stores = true, .streams = 4};
  variant.streaming_stores = variant.loop() != nullptr;
  return variant;
}

struct Pair {
  double control_seconds = 0;
  double hog_seconds = 0;
};

// The order alternates, so that a drift in the machine's speed cancels.
Pair run_pair(int number, const std::function<double(bool with_hog)>& seconds) {
  const bool hog_first = number % 2 == 1;
  const double first = seconds(hog_first);
  const double second = seconds(!hog_first);
  return hog_first ? Pair{second, first} : Pair{first, second};
}

class Trial {
 public:
  Trial(Kernel& kernel, Bench& bench, const SignalScope& signals, const PressureResult& layout)
      : kernel_(&kernel),
        signals_(&signals),
        cpus_(layout.command_cpus),
        // Together at most a quarter of the free memory, since the command needs its share.
        bytes_(std::min(bench.working_set_bytes(bench.cpus(), {}),
                        usable_memory_bytes(bench.machine()) / 8)),
        hog_(layout.hog_cpus, bytes_, hog_variant(), bench.stop_check()),
        // The same instructions, so that power draw and clock speed are similar with and without
        // the hog.
        control_(layout.hog_cpus, layout.hog_cpus.size() * std::uint64_t{8192},
                 {.kernel = StreamKernel::triad}, never_stop),
        victim_(cpus_, bytes_),
        input_offset_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {
    victim_.prepare(StreamKernel::read, bench.stop_check());
  }

  [[nodiscard]] std::uint64_t hog_bytes() const { return bytes_; }
  // Judged from the runs of the victim (a built-in memory-bound loop), in which every thread should
  // have had its CPU throughout.
  [[nodiscard]] std::string disturbance() const {
    return cpu_shares_.empty() ? "" : disturbance_in({.cpu_share = median(cpu_shares_)});
  }
  [[nodiscard]] std::optional<int> stop_signal() const { return stop_signal_; }
  [[nodiscard]] bool left_survivors() const { return left_survivors_; }

  // The median of several short pairs, since one of them is at the mercy of any passing burst.
  double victim_slowdown() {
    std::vector<double> ratios;
    for (int number = 0; number < 5; ++number) {
      const Pair pair = run_pair(number, [&](bool with_hog) {
        Timing victim;
        Timing load = beside(with_hog, [&] { victim = victim_.sweep({}, 1); });
        load.cpu_shares.back() = victim.cpu_share;  // in place of the thread that waited for it
        cpu_shares_.push_back(std::ranges::min(load.cpu_shares));
        return victim.seconds;
      });
      ratios.push_back(pair.hog_seconds / pair.control_seconds);
    }
    return median(ratios);
  }

  double command_seconds(const std::vector<std::string>& command, bool with_hog) {
    if (input_offset_ >= 0) lseek(STDIN_FILENO, input_offset_, SEEK_SET);  // every run reads it all
    ChildProcess child(command, *signals_);
    confine(child.id(), cpus_);
    const DescendantWatch descendants(child);
    double seconds = 0;
    int status = 0;
    beside(with_hog, [&] {
      const double start = clock_seconds();
      child.start();
      status = wait_for_exit(*kernel_, child, stop_signal_);
      seconds = clock_seconds() - start;
    });
    if (status != 0 && !stop_signal_) {
      throw CommandError(fmt::format("'{}' failed with status {}, so its time means nothing",
                                     without_value(command.front()), status),
                         status);
    }
    left_survivors_ = left_survivors_ || descendants.sees_survivors();
    return seconds;
  }

 private:
  Timing beside(bool with_hog, const std::function<void()>& foreground) {
    return (with_hog ? hog_ : control_).run_beside(cpus_.front(), foreground).timing;
  }

  Kernel* kernel_;
  const SignalScope* signals_;
  std::vector<int> cpus_;
  std::uint64_t bytes_;
  BackgroundLoad hog_;
  BackgroundLoad control_;
  StreamTeam victim_;
  off_t input_offset_;  // negative unless stdin is a file
  std::optional<int> stop_signal_;
  std::vector<double> cpu_shares_;
  bool left_survivors_ = false;
};

void add_caveats(PressureResult& result, double warm_up_seconds) {
  const double usual_seconds = median(result.control_seconds);
  if (usual_seconds < 0.05) {
    result.findings.push_back({.code = "short_command",
                               .where = "the command",
                               .evidence = "it runs for " + format_seconds(usual_seconds) +
                                           ", much of which is its start-up",
                               .advice = "give it work for half a second or more"});
  }
  if (warm_up_seconds > (3 * usual_seconds) + 0.02) {
    result.findings.push_back(
        {.code = "first_run_differs",
         .severity = Severity::warning,
         .where = "the command",
         .evidence = fmt::format("its first run took {}, and the measured ones {}",
                                 format_seconds(warm_up_seconds), format_seconds(usual_seconds)),
         .advice = "make sure that every run does the same work: a pipe can be read only once, and "
                   "a build is soon up to date"});
  }
}

std::string pair_step(int number, const PairBudget& budget, double elapsed_seconds) {
  if (!budget.max_seconds) return fmt::format("pair {} of {}", number + 1, budget.least_pairs);
  return fmt::format("pair {}, after {:.0f} of {:.0f} s", number + 1, elapsed_seconds,
                     *budget.max_seconds);
}

}  // namespace

PressureResult measure_pressure(Kernel& kernel, Bench& bench, const SignalScope& signals,
                                const std::vector<std::string>& command, const PairBudget& budget) {
  const auto elapsed = [start = clock_seconds()] { return clock_seconds() - start; };
  PressureResult result;
  share_out_cores(result, bench);
  Trial trial(kernel, bench, signals, result);
  const auto stopped = [&] { return trial.stop_signal() || bench.is_stopped(); };
  const auto run_command = [&](bool with_hog) {
    return stopped() ? 0 : trial.command_seconds(command, with_hog);
  };

  const double warm_up_seconds = bench.begin("warm-up run") ? run_command(false) : 0;
  const double set_up_seconds = elapsed();
  PressureSeries series(budget);
  for (int number = 0;
       !series.is_done() && !stopped() && bench.begin(pair_step(number, budget, elapsed()));
       ++number) {
    // The victim runs throughout, since a guest's CPUs may move apart on the host at any time.
    const double victim_ratio = trial.victim_slowdown();
    const Pair runs = run_pair(number, run_command);
    if (stopped()) break;
    const double mean_pair_seconds = (elapsed() - set_up_seconds) / (number + 1);
    series.add({runs.hog_seconds / runs.control_seconds, victim_ratio},
               elapsed() + mean_pair_seconds);
    result.control_seconds.push_back(runs.control_seconds);
    result.hog_seconds.push_back(runs.hog_seconds);
  }
  result.stop_signal = trial.stop_signal() ? trial.stop_signal() : bench.stop_signal();
  if (result.control_seconds.size() < 2) {
    result.verdict.reason = "interrupted before two pairs of runs were done";
    return result;
  }
  result.slowdown = series.command();
  result.victim_slowdown = series.victim();
  result.is_sequential = series.is_sequential();
  add_caveats(result, warm_up_seconds);
  if (trial.left_survivors()) result.findings.push_back(note_on(Uncounted::descendants));
  if (const auto warning = bench.cache_warning(bench.cpus(), 2 * trial.hog_bytes()))
    result.findings.push_back(*warning);
  result.verdict = judge_pressure(series.command(), series.victim(), result.findings);
  if (const auto disturbance = trial.disturbance(); !disturbance.empty()) {
    result.verdict = {Sensitivity::inconclusive, "the run was disturbed: " + disturbance};
    result.findings.push_back(
        {"disturbed", Severity::warning, "pressure", disturbance, disturbance_advice});
  }
  return result;
}

}  // namespace bytelane
