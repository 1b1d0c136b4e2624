#include "profile/agent/fault_guard.hpp"

#include <array>
#include <atomic>
#include <ctime>

#include "profile/agent/process.hpp"
#include "profile/agent/raw_calls.hpp"

namespace bytelane::profile::agent {
namespace {

constexpr std::array fault_signals{SIGSEGV, SIGBUS};

struct Guard {
  std::atomic<bool> is_locked = false;
  std::atomic<int> bursts = 0;  // changed only under the lock
  std::atomic<int> pauses = 0;
  long process_id = 0;
  std::array<KernelAction, fault_signals.size()> programs_actions{};
};

constinit Guard guard;
[[gnu::tls_model("initial-exec")]] constinit thread_local void** way_out_of_burst = nullptr;

// Sleeps rather than spins for long, since the awaited thread may need this CPU.
template <typename Condition>
void wait_until(Condition is_met) {
  for (int attempt = 0; !is_met(); ++attempt) {
    const timespec moment{0, 20'000};
    if (attempt < 200) {
      _mm_pause();
    } else {
      raw_call(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &moment, nullptr);
    }
  }
}

void on_fault(int /*number*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code <= 0) send_again(*info);  // sent by a process, so it would not recur
  if (way_out_of_burst != nullptr) __builtin_longjmp(way_out_of_burst, 1);
  const BurstPause until_the_handlers_are_back;
}

void take_handlers() {
  const KernelAction ours = action_for(on_fault);
  for (std::size_t at = 0; at < fault_signals.size(); ++at) {
    const KernelAction before = swap_action(fault_signals[at], &ours);
    if (before.handler != on_fault) guard.programs_actions[at] = before;
  }
}

void give_handlers_back() {
  for (std::size_t at = 0; at < fault_signals.size(); ++at) {
    const KernelAction before = swap_action(fault_signals[at], &guard.programs_actions[at]);
    // The program has set a newer one, by a way that we do not see.
    if (before.handler != on_fault) swap_action(fault_signals[at], &before);
  }
}

// A fork during another thread's burst copies our handlers, but not the thread that would restore
// the program's.
void give_copied_handlers_back() {
  for (std::size_t at = 0; at < fault_signals.size(); ++at) {
    if (swap_action(fault_signals[at], nullptr).handler == on_fault) {
      swap_action(fault_signals[at], &guard.programs_actions[at]);
    }
  }
}

bool enter() {
  wait_until([] { return !guard.is_locked.exchange(true); });
  const bool is_first = guard.bursts++ == 0;
  const bool may_enter = guard.pauses == 0 && !process.is_sandboxed;
  if (!may_enter) --guard.bursts;
  if (may_enter && is_first) take_handlers();
  guard.is_locked = false;
  return may_enter;
}

void leave() {
  wait_until([] { return !guard.is_locked.exchange(true); });
  if (guard.bursts == 1) give_handlers_back();
  --guard.bursts;
  guard.is_locked = false;
}

[[gnu::noinline]] void run_until_fault(void (*work)(void*), void* argument) {
  std::array<void*, 5> way_out{};
  way_out_of_burst = way_out.data();
  if (__builtin_setjmp(way_out.data()) == 0) work(argument);
  way_out_of_burst = nullptr;
}

}  // namespace

bool run_guarded(void (*work)(void*), void* argument) {
  if (!enter()) return false;
  run_until_fault(work, argument);
  leave();
  return true;
}

BurstPause::BurstPause() {
  if (!process.is_started || process.is_sandboxed) return;
  // After vfork or a bare clone, the counts are another process's.
  is_counted_ = raw_call(SYS_getpid) == guard.process_id;
  if (!is_counted_) {
    give_copied_handlers_back();
    return;
  }
  ++guard.pauses;
  wait_until([] { return guard.bursts == 0; });
}

BurstPause::~BurstPause() {
  if (is_counted_) --guard.pauses;
}

void reset_fault_guard_after_fork() {
  give_copied_handlers_back();
  guard.is_locked = false;
  guard.bursts = 0;
  guard.pauses = 0;
  guard.process_id = raw_call(SYS_getpid);
}

}  // namespace bytelane::profile::agent
