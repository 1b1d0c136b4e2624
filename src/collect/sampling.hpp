#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "collect/counter_set.hpp"
#include "system/child_process.hpp"

namespace bytelane {

struct Schedule {
  std::optional<Nanoseconds> interval;  // none = one window for the whole run
  std::optional<Nanoseconds> duration;  // none = no time limit
  Nanoseconds delay{};                  // before the interval and the duration start
  std::optional<int> most_ticks;
};

// What a run waits for. With a command, a signal goes to the command and its exit ends the run.
struct Workload {
  ChildProcess* command = nullptr;       // not yet started
  std::function<bool()> has_ended;       // asked now and then, if given
  std::function<bool()> wants_snapshot;  // asked at each SIGCHLD, if given
};

// The sampling loop. Ticks fall on multiples of the interval; one that is missed is not made up.
// After the first snapshot, `on_snapshot` ends the run with false. Returns the signal that ended
// it.
std::optional<int> sample(Kernel& kernel, CounterSet& counters, const Schedule& schedule,
                          const Workload& workload,
                          const std::function<bool(Snapshot)>& on_snapshot);

// A signal that the caller holds back ends the sleep, and is still there for it afterwards.
void sleep_keeping_signals(Kernel& kernel, Nanoseconds deadline);

// Returns the command's status. A signal is passed on to it, and noted in `stop_signal`.
[[nodiscard]] int wait_for_exit(Kernel& kernel, ChildProcess& command,
                                std::optional<int>& stop_signal);

}  // namespace bytelane
