#include "profile/timer/timer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "profile/timer/sample_rings.hpp"
#include "profile/timer/timer_tally.hpp"
#include "system/processes.hpp"
#include "system/topology.hpp"

namespace bytelane::profile {
namespace {

const Architecture& own_architecture() {
  if (const Architecture* architecture = native_architecture()) return *architecture;
  throw unavailable({"timer samples can be decoded only on x86-64 and arm64",
                     "record with `perf mem record`, and use `bytelane where --from perf.data`"});
}

struct CpuTime {
  double seconds = 0;  // the kernel's included
  double kernel_seconds = 0;
};

// Of a process and the children that it has waited for.
std::optional<CpuTime> cpu_time_in(const Machine& machine, const std::string& stat_path) {
  const std::string stat = machine.read(stat_path).value_or("");
  const auto fields = words(std::string_view(stat).substr(stat.rfind(')') + 1));
  constexpr std::size_t user_field = 11;
  if (fields.size() < user_field + 4) return std::nullopt;
  const auto seconds = [&](std::size_t field) {
    return parse_double(fields[user_field + field]).value_or(0) /
           static_cast<double>(sysconf(_SC_CLK_TCK));
  };
  const double kernel_seconds = seconds(1) + seconds(3);
  return CpuTime{seconds(0) + seconds(2) + kernel_seconds, kernel_seconds};
}

std::string maps_of(const Kernel& kernel, int thread) {
  constexpr std::size_t most_maps_bytes = std::size_t{16} << 20U;
  return kernel.read_file(fmt::format("/proc/{}/maps", thread), most_maps_bytes).value_or("");
}

std::uint64_t second_cache_bytes(const Machine& machine) {
  constexpr std::uint64_t usual_bytes = 1U << 20U;
  for (const CacheLevel& cache : caches_of(machine, machine.online_cpus().front())) {
    if (cache.level == 2) return cache.size_bytes;
  }
  return usual_bytes;
}

class TimerRun {
 public:
  TimerRun(Kernel& kernel, Binaries& binaries)
      : kernel_(&kernel),
        machine_(kernel),
        rings_(kernel, own_architecture()),
        tally_(binaries, own_architecture(),
               [&kernel](int thread) { return maps_of(kernel, thread); }) {}

  void follow_command(int process) {
    if (const int error = rings_.follow(process, true)) throw rings_.failure(error);
  }

  void follow_processes(const std::vector<int>& processes) {
    for (const auto& [seconds, task] : busiest_threads(processes)) follow(task);
    for (const int process : processes) read_maps(process);
    // A thread that was started meanwhile has inherited the timers only if its start is on record.
    const auto threads = busiest_threads(processes);
    take_records(kernel_->now());
    for (const auto& [seconds, task] : threads) {
      if (!tally_.processes().has_thread(task.process, task.thread)) follow(task);
    }
  }

  // Takes records until a signal comes or the rings are due to be read.
  std::optional<Signal> wait(Nanoseconds deadline) {
    const auto signal = kernel_->wait_until(std::min(deadline, kernel_->now() + rings_.patience()));
    // A record's time is taken a little before it can be read.
    take_records(kernel_->now() - std::chrono::milliseconds(1));
    return signal;
  }

  Evidence finish(Nanoseconds elapsed, CpuTime time) {
    take_records(Nanoseconds::max());
    const double sampled_seconds = static_cast<double>(tally_.samples()) * to_seconds(timer_period);
    // The kernel's times leave out children that nobody waited for, but the samples include them.
    const double seconds = std::max(time.seconds, sampled_seconds);
    const double kernel_seconds = std::min(time.kernel_seconds, seconds - sampled_seconds);
    const double missed_seconds = seconds - kernel_seconds - sampled_seconds;
    const std::uint64_t cache_bytes = second_cache_bytes(machine_);
    Evidence evidence =
        tally_.evidence(seconds > 0 ? to_seconds(timer_period) / seconds : 0, cache_bytes);
    evidence.seconds = to_seconds(elapsed);
    evidence.cpu_seconds = seconds;
    evidence.kernel_seconds = kernel_seconds;
    if (seconds > 0) evidence.unsampled_share += missed_seconds / seconds;
    evidence.notes = notes(cache_bytes, seconds, missed_seconds);
    return evidence;
  }

 private:
  struct Task {
    int process = 0;
    int thread = 0;
  };

  // The method's limit, and what this run missed. `missed_seconds` is user time without samples.
  [[nodiscard]] std::vector<Finding> notes(std::uint64_t cache_bytes, double seconds,
                                           double missed_seconds) const {
    std::vector<Finding> notes{
        {"hits_not_told_from_misses", Severity::note, "timer",
         fmt::format("Timer samples cannot tell cache hits from misses: if an instruction's "
                     "addresses span more than {}, all of its time counts as waiting.",
                     format_size(cache_bytes)),
         "time the program before and after a change; on a CPU with PEBS, IBS or SPE, `perf mem "
         "record` tells hits from misses"}};
    const auto warn = [&](const char* code, const std::string& evidence, const char* advice) {
      notes.push_back({code, Severity::warning, "timer", evidence, advice});
    };
    const auto lost =
        std::max<std::uint64_t>(tally_.lost_records(), rings_.has_been_full() ? 1 : 0);
    if (lost > 0) {
      warn("samples_lost",
           fmt::format("At least {} did not fit in the kernel's buffers.",
                       format_quantity(lost, "record")),
           "leave a CPU free for bytelane");
    }
    if (!unfollowed_threads_.empty()) {
      warn("threads_not_sampled",
           fmt::format("Only the busiest {} of {} threads were sampled, because of the file "
                       "descriptor limit.",
                       followed_threads_, followed_threads_ + unfollowed_threads_.size()),
           "raise the hard limit, `ulimit -Hn`");
    } else if (lost == 0 && missed_seconds > std::max(0.05, seconds / 4)) {
      warn("time_not_sampled",
           fmt::format(
               "{} of the CPU time gave no samples. The kernel stops sampling a program that gains "
               "privileges (setuid, setgid or file capabilities) or whose file cannot be read, and "
               "threads that run for less than a millisecond are missed.",
               format_percent(missed_seconds / seconds)),
           "for a privileged program, run a copy without the privileges, or attach to it as root "
           "with -p");
    }
    if (tally_.unreadable_samples() * 10 > tally_.samples()) {
      warn("code_not_readable",
           fmt::format(
               "{} of {} samples are in code that could not be decoded: JIT code, 32-bit code, or "
               "a file that was deleted or has neither symbols nor unwinding tables.",
               tally_.unreadable_samples(), tally_.samples()),
           "if the program is stripped, run a build with symbols");
    }
    return notes;
  }

  [[nodiscard]] std::multimap<double, Task, std::greater<>> busiest_threads(
      const std::vector<int>& processes) const {
    std::multimap<double, Task, std::greater<>> threads;
    for (const int process : std::set(processes.begin(), processes.end())) {
      for (const int thread : threads_of(machine_, {process})) {
        const auto time = cpu_time_in(machine_, fmt::format("/proc/{0}/task/{0}/stat", thread));
        if (time) threads.emplace(time->seconds, Task{process, thread});
      }
    }
    return threads;
  }

  void follow(const Task& task) {
    if (followed_threads_ == rings_.most_threads()) {
      unfollowed_threads_.insert(task.thread);
      return;
    }
    const int error = rings_.follow(task.thread, false);
    if (error == ESRCH) return;
    // The rings show that we may use perf events, so it is this process that is closed to us.
    if (error == EACCES || error == EPERM) {
      throw unavailable({fmt::format("process {} belongs to another user, or has privileges that "
                                     "forbid profiling it",
                                     task.process),
                         "run bytelane with sudo"});
    }
    if (error != 0) throw rings_.failure(error);
    ++followed_threads_;
    tally_.processes().start_task(task.process, task.thread, task.process);
  }

  void read_maps(int process) {
    for (const int thread : threads_of(machine_, {process})) {
      const std::string maps = maps_of(*kernel_, thread);
      tally_.processes().space_of(process).map_all(maps);
      if (!maps.empty()) return;  // the main thread may have ended
    }
  }

  void take_records(Nanoseconds until) {
    rings_.drain(until, [&](const RingRecord& record) { tally_.add(record); });
  }

  Kernel* kernel_;
  Machine machine_;
  SampleRings rings_;
  TimerTally tally_;
  std::size_t followed_threads_ = 0;
  std::set<int> unfollowed_threads_;
};

}  // namespace

Evidence sample_command_by_timer(Kernel& kernel, Binaries& binaries, ChildProcess& command) {
  TimerRun run(kernel, binaries);
  run.follow_command(command.id());
  const Nanoseconds start = kernel.now();
  command.start();
  while (!command.status()) {
    const auto signal = run.wait(Nanoseconds::max());
    if (signal && signal->number != SIGCHLD) command.forward(*signal);
  }
  return run.finish(kernel.now() - start, {command.cpu_seconds(), command.kernel_seconds()});
}

Evidence sample_processes_by_timer(Kernel& kernel, Binaries& binaries,
                                   const std::vector<int>& processes,
                                   std::optional<Nanoseconds> duration) {
  const Machine machine(kernel);
  std::map<int, CpuTime> first_times;
  const auto read_times = [&](std::map<int, CpuTime>& times) {
    for (const int process : processes) {
      const auto time = cpu_time_in(machine, fmt::format("/proc/{}/stat", process));
      if (time) times[process] = *time;
    }
  };
  const auto runs = [&](int process) { return is_running(machine, process); };
  if (const auto gone = std::ranges::find_if_not(processes, runs); gone != processes.end()) {
    throw bad_input("there is no process {}", *gone);
  }
  TimerRun run(kernel, binaries);
  read_times(first_times);
  const Nanoseconds start = kernel.now();
  run.follow_processes(processes);
  std::map<int, CpuTime> last_times = first_times;
  const Nanoseconds end = duration ? kernel.now() + *duration : Nanoseconds::max();
  for (bool goes_on = true; goes_on;) {
    const auto signal = run.wait(end);
    read_times(last_times);
    goes_on = (!signal || signal->number == SIGCHLD) && kernel.now() < end &&
              std::ranges::any_of(processes, runs);
  }
  CpuTime used;
  for (const auto& [process, first] : first_times) {
    used.seconds += last_times.at(process).seconds - first.seconds;
    used.kernel_seconds += last_times.at(process).kernel_seconds - first.kernel_seconds;
  }
  return run.finish(kernel.now() - start, used);
}

}  // namespace bytelane::profile
