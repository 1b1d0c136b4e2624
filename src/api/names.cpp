#include <array>
#include <cstddef>

#include "bytelane/count.hpp"
#include "bytelane/cycles.hpp"

namespace bytelane {
namespace {

template <typename Enum, std::size_t size>
const char* text_for(Enum value, const std::array<const char*, size>& texts) {
  const auto index = static_cast<std::size_t>(value);
  return index < size ? texts[index] : "unknown";
}

}  // namespace

const char* name_of(CountScope scope) noexcept {
  return text_for(scope, std::array{"thread", "process", "sockets"});
}

const char* name_of(CountMode mode) noexcept {
  return text_for(mode, std::array{"all", "user", "kernel"});
}

const char* name_of(ReadPath path) noexcept {
  return text_for(path, std::array{"system_call", "mapped_page", "mixed"});
}

const char* name_of(CycleSource source) noexcept {
  return text_for(source, std::array{"perf_mapped_page", "perf_read", "direct_register", "tsc",
                                     "arm_timer", "monotonic_clock"});
}

const char* name_of(CycleUnit unit) noexcept {
  return text_for(unit, std::array{"core_cycles", "timer_ticks", "nanoseconds"});
}

const char* name_of(CycleRefusal refusal) noexcept {
  return text_for(refusal,
                  std::array{"none", "other_thread", "other_cpu", "not_counted", "unreadable",
                             "no_access", "frozen", "possible_wrap", "disturbed"});
}

const char* describe(CycleSource source) noexcept {
  return text_for(source, std::array{"perf's cycle counter, read through its mapped page",
                                     "perf's cycle counter, read by system call",
                                     "the ARMv7 cycle register, read directly",
                                     "the time-stamp counter, which ticks at a fixed rate",
                                     "the Arm generic timer, which ticks at a fixed rate",
                                     "the monotonic clock"});
}

const char* describe(CycleRefusal refusal) noexcept {
  return text_for(
      refusal, std::array{"not refused",
                          "the counter belongs to another thread, or to the parent of this process",
                          "the thread was moved to another CPU",
                          "the event was not counted for part of the time: another perf user had "
                          "the counter, or the thread "
                          "ran on another kind of core",
                          "the counter could not be read", "user space may not read this CPU's PMU",
                          "the cycle counter is stopped, as perf leaves it",
                          "the interval is so long that the 32-bit counter may have wrapped unseen",
                          "the counter was reset or reprogrammed"});
}

}  // namespace bytelane
