#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>

#include "profile/agent/allocations.hpp"

namespace bytelane::profile::agent {

// glibc keeps this signal for setuid's use, and lets no program block it, await it or handle it. So
// it reaches threads that have blocked "every" signal, and clashes with nothing of the program's.
inline constexpr int sample_signal = 33;

// A thread's state. It lies just above the thread's signal stack, and later threads reuse both.
struct Thread {
  AllocationSampler allocations;
  std::uint64_t stack_low = 0;  // of the program's own stack
  std::uint64_t stack_high = 0;
  std::int32_t id = 0;
  int timer = -1;
  long preemptions = 0;  // as of its last burst
  std::uint64_t user_microseconds = 0;
  std::uint64_t debt_ticks = 0;  // the time that its bursts have taken beyond their budget
  void* (*routine)(void*) = nullptr;
  void* argument = nullptr;
  Thread* next_spare = nullptr;
  Thread* next_made = nullptr;

  [[nodiscard]] stack_t signal_stack();
  [[nodiscard]] bool is_on_own_stack(std::uint64_t address) const {
    return address >= stack_low && address < stack_high;
  }
  // Up to `most_bytes` from there, as far as is certainly mapped.
  [[nodiscard]] std::span<const std::byte> stack_from(std::uint64_t stack_pointer,
                                                      std::size_t most_bytes) const;
};

// Stands for every thread that is not sampled. Thread-local storage comes out of the thread's own
// stack, so only a pointer is kept there.
inline constinit Thread no_thread;
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Thread* this_thread = &no_thread;

void find_thread_functions();
// glibc sets its own handler for the signal when it creates its first thread. This puts ours back
// in front of it.
void keep_handler_in_front();
void start_main_thread();
void restart_thread_after_fork();
void stop_own_timer();
void stop_all_timers();

}  // namespace bytelane::profile::agent
