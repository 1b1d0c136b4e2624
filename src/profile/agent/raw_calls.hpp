#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <x86intrin.h>

#include <csignal>
#include <cstddef>
#include <cstdint>

// System calls without libc, which would set errno, act on a pending cancellation, or come back to
// one of the functions that this library stands in for.
namespace bytelane::profile::agent {

// Returns minus errno on failure.
[[gnu::always_inline]] inline long raw_call_of_words(long number, long a = 0, long b = 0,
                                                     long c = 0, long d = 0, long e = 0,
                                                     long f = 0) {
  asm volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "g"(d), "g"(e), "g"(f)
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

template <typename... Arguments>
long raw_call(long number, Arguments... arguments) {
  // NOLINTNEXTLINE(modernize-avoid-c-style-cast): each may be a number or a pointer
  return raw_call_of_words(number, (long)arguments...);
}

// Zeros that cost nothing until they are touched; null on failure.
[[nodiscard]] inline void* map_zeros(std::size_t bytes) {
  const long address = raw_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return address < 0 ? nullptr : reinterpret_cast<void*>(address);
}

[[nodiscard]] inline std::uint64_t now_ticks() { return __rdtsc(); }

inline constexpr std::uint64_t page_bytes = 4096;

using SignalHandler = void (*)(int, siginfo_t*, void*);

// The kernel's struct sigaction.
struct KernelAction {
  SignalHandler handler = nullptr;
  std::uint64_t flags = 0;
  void (*restorer)() = nullptr;
  std::uint64_t mask = 0;
};

[[nodiscard]] constexpr std::uint64_t signal_bit(int number) { return 1ULL << (number - 1); }

// Runs on the alternate stack, with every signal blocked but those of `open_signals`.
[[nodiscard]] KernelAction action_for(SignalHandler handler, std::uint64_t open_signals = 0);
// Returns the previous action. A null `action` changes nothing.
KernelAction swap_action(int number, const KernelAction* action);
// Queues the signal again for the calling thread.
void send_again(const siginfo_t& info);

}  // namespace bytelane::profile::agent
