#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "bytelane/detail/branch_hints.hpp"
#include "bytelane/detail/mapped_page.hpp"
#include "bytelane/detail/seam.hpp"
#include "bytelane/detail/thread_token.hpp"
#include "bytelane/error.hpp"

namespace bytelane {

enum class CycleMode : std::uint8_t {
  automatic,  // core cycles through perf, or else a timer
  direct,     // ARMv7's register, which the bytelane_pmu module opens; never a fallback
  timer,      // a timer, even where cycles are available
};

enum class CycleSource : std::uint8_t {
  perf_mapped_page,  // read() steps in whenever the page offers no register
  perf_read,
  direct_register,
  tsc,
  arm_timer,
  monotonic_clock,
};

enum class CycleUnit : std::uint8_t { core_cycles, timer_ticks, nanoseconds };

enum class CycleRefusal : std::uint8_t {
  none,
  other_thread,
  other_cpu,
  not_counted,
  unreadable,
  no_access,
  frozen,
  possible_wrap,
  disturbed,
};

// These give static strings. name_of() gives the enumerator's, describe() a phrase.
[[nodiscard]] const char* name_of(CycleSource source) noexcept;
[[nodiscard]] const char* name_of(CycleUnit unit) noexcept;
[[nodiscard]] const char* name_of(CycleRefusal refusal) noexcept;
[[nodiscard]] const char* describe(CycleSource source) noexcept;
[[nodiscard]] const char* describe(CycleRefusal refusal) noexcept;

// Means something only to the counter that gave it.
struct CycleStamp {
  std::uint64_t count = 0;
  std::uint64_t context = 0;  // what must be the same at both ends of an interval
  std::uint64_t time = 0;     // where the count could wrap unseen
  CycleRefusal refusal = CycleRefusal::none;
};

// A count, or why there is none.
struct CycleInterval {
  std::optional<std::uint64_t> count;
  CycleRefusal refusal = CycleRefusal::none;
};

// Times code of the thread that made it, which must also destroy it. Intervals may overlap.
class CycleCounter {
 public:
  // Throws Error only for CycleMode::direct, which keeps the thread on its CPU while this lives.
  explicit CycleCounter(CycleMode mode = CycleMode::automatic);
  CycleCounter(const CycleCounter&) = delete;
  CycleCounter& operator=(const CycleCounter&) = delete;
  ~CycleCounter();

  [[nodiscard, gnu::always_inline]] CycleStamp start() const noexcept {
#ifdef BYTELANE_READS_ARMV7
    if (inline_owner_ == detail::thread_token) BYTELANE_LIKELY {
        return read_direct<true>([this] { return *current_cpu_; }, detail::armv7::timer);
      }
#elif defined(BYTELANE_READS_MAPPED_PAGE)
    if (CycleStamp stamp; read_mapped(stamp)) BYTELANE_LIKELY {
        return stamp;
      }
#endif
    return read_otherwise(true);
  }

  // The count includes about one read's cost.
  [[nodiscard, gnu::always_inline]] CycleInterval stop(const CycleStamp& start) const noexcept {
#ifdef BYTELANE_READS_ARMV7
    if (inline_owner_ != detail::thread_token) return between(start, read_slowly(false));
    const CycleStamp end =
        read_direct<false>([this] { return *current_cpu_; }, detail::armv7::timer);
    // The usual case, in 32 bits. between() knows them all.
    const std::uint64_t ticks = end.time - start.time;
    const auto cycles = static_cast<std::uint32_t>(end.count - start.count);
    const auto both_undivided = static_cast<std::uint32_t>(start.context & end.context);
    if (both_undivided != 0 && ticks <= longest_safe_time_ &&
        cycles <= static_cast<std::uint32_t>(ticks) * most_cycles_per_tick_)
      BYTELANE_LIKELY { return {cycles, CycleRefusal::none}; }
    return between(start, end);
#else
#ifdef BYTELANE_READS_MAPPED_PAGE
    // Handled separately, so that the compiler can drop the checks that only other sources need.
    if (CycleStamp end; read_mapped(end)) BYTELANE_LIKELY {
        if (start.refusal == CycleRefusal::none && end.context == start.context &&
            end.count >= start.count)
          BYTELANE_LIKELY { return {end.count - start.count, CycleRefusal::none}; }
        return between(start, end);
      }
#endif
    return between(start, read_otherwise(false));
#endif
  }

  [[nodiscard]] CycleSource source() const noexcept { return source_; }
  [[nodiscard]] CycleUnit unit() const noexcept;
  // Counts are multiples of this: 64 in ARMv7's divide-by-64 mode, else 1.
  [[nodiscard]] unsigned resolution() const noexcept;
  // True where the thread's user space alone is counted. Else the kernel's work is in the count,
  // and with a timer or the direct register that of other threads too.
  [[nodiscard]] bool user_space_only() const noexcept;
  // Why CycleMode::automatic fell back to a timer.
  [[nodiscard]] const std::optional<Error>& why_no_cycles() const noexcept;

  CycleCounter(detail::Seam seam, CycleMode mode);  // not part of the API

 private:
  struct State;

#ifdef BYTELANE_READS_MAPPED_PAGE
  [[nodiscard, gnu::always_inline]] bool read_mapped(CycleStamp& stamp) const noexcept {
    if (inline_owner_ != detail::thread_token) return false;
    const volatile detail::MappedPage& page = *page_;
    // Both times advance while the event is on a counter, so their gap is the time that it missed.
    return detail::read_page<detail::Registers>(
        page, stamp.count, [&] { stamp.context = page.enabled_ns - page.running_ns; });
  }
#endif

  [[nodiscard, gnu::always_inline]] CycleStamp read_otherwise(bool is_start) const noexcept {
#ifdef __x86_64__
    if (source_ == CycleSource::tsc) {
      std::uint32_t cpu = 0;
      const std::uint64_t ticks = detail::read_tsc(cpu);
      return {ticks, cpu & unsynchronised_cpus_, 0, CycleRefusal::none};
    }
#elif defined(__aarch64__)
    if (source_ == CycleSource::arm_timer) {
      return {detail::Registers::timer(), 0, 0, CycleRefusal::none};
    }
#endif
    return read_slowly(is_start);
  }

#ifdef BYTELANE_READS_ARMV7
  // The CPU and the clock are read outside the interval, so that their checks cover all of it.
  template <bool is_start, typename CurrentCpu, typename Clock>
  [[nodiscard, gnu::always_inline]] CycleStamp read_direct(CurrentCpu current_cpu,
                                                           Clock clock) const noexcept {
    namespace pmu = detail::armv7;
    if (is_start && current_cpu() != cpu_) BYTELANE_UNLIKELY {
        return {0, 0, 0, CycleRefusal::other_cpu};
      }
    std::uint64_t time = is_start ? clock() : 0;
    if ((pmu::user_access() & 1U) == 0) BYTELANE_UNLIKELY {
        return {0, 0, 0, CycleRefusal::no_access};
      }
    const std::uint32_t count = pmu::cycles();
    const std::uint32_t control = pmu::control();
    if ((control & (pmu::enabled_counters() >> 31U)) == 0) BYTELANE_UNLIKELY {
        return {0, 0, 0, CycleRefusal::frozen};
      }
    if (!is_start) time = clock();
    if (!is_start && current_cpu() != cpu_) BYTELANE_UNLIKELY {
        return {0, 0, 0, CycleRefusal::other_cpu};
      }
    return {count, ~control & divider_bit, time, CycleRefusal::none};
  }
#endif

  [[nodiscard, gnu::always_inline]] CycleInterval between(const CycleStamp& start,
                                                          const CycleStamp& end) const noexcept {
    if (start.refusal != CycleRefusal::none) return {std::nullopt, start.refusal};
    if (end.refusal != CycleRefusal::none) return {std::nullopt, end.refusal};
    if (end.context != start.context) return {std::nullopt, on_other_context_};
#ifdef __arm__
    if (source_ == CycleSource::direct_register) {
      return direct_interval(static_cast<std::uint32_t>(end.count - start.count), end.context == 0,
                             end.time - start.time);
    }
#endif
    if (end.time - start.time > longest_safe_time_) {
      return {std::nullopt, CycleRefusal::possible_wrap};
    }
    if (end.count < start.count) return {std::nullopt, CycleRefusal::disturbed};
    return {end.count - start.count, CycleRefusal::none};
  }

  [[nodiscard, gnu::always_inline]] CycleInterval direct_interval(
      std::uint32_t counts, bool is_divided, std::uint64_t ticks) const noexcept {
    const std::uint64_t step = is_divided ? 64 : 1;
    if (ticks > longest_safe_time_ * step) return {std::nullopt, CycleRefusal::possible_wrap};
    if (counts * step > (ticks * most_cycles_per_tick_) + clock_slack_cycles) {
      return {std::nullopt, CycleRefusal::disturbed};
    }
    return {counts * step, CycleRefusal::none};
  }

  [[nodiscard]] CycleStamp read_slowly(bool is_start) const noexcept;
  void use_perf(Kernel& kernel);
  void use_register(Kernel& kernel);
  void use_timer(Kernel& kernel);

  // In PMCR. A direct stamp's context has it while the divider is off.
  static constexpr std::uint32_t divider_bit = 1U << 3U;
  static constexpr std::uint32_t clock_slack_cycles = 1U << 20U;  // for a coarse clock

  CycleSource source_ = CycleSource::monotonic_clock;
  CycleRefusal on_other_context_ = CycleRefusal::not_counted;
  std::uintptr_t inline_owner_ = ~std::uintptr_t{0};  // the thread that may read the PMU inline
  [[maybe_unused]] const volatile detail::MappedPage* page_ = nullptr;
  [[maybe_unused]] const volatile int* current_cpu_ = nullptr;  // the kernel keeps it up to date
  [[maybe_unused]] int cpu_ = -1;
  [[maybe_unused]] std::uint32_t unsynchronised_cpus_ = 0;  // a mask for the TSC's CPU number
  std::uint32_t most_cycles_per_tick_ = 0;
  std::uint64_t longest_safe_time_ = ~std::uint64_t{0};
  std::unique_ptr<State> state_;
};

}  // namespace bytelane
