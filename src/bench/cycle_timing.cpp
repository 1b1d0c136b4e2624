#include "bench/cycle_timing.hpp"

#include <numeric>

#include "base/statistics.hpp"
#include "system/kernel.hpp"

namespace bytelane {
namespace {

constexpr std::uint32_t summed_terms = 1000;
constexpr std::size_t cycle_samples = 1001;

std::uint32_t sum_up_to(std::uint32_t last) {
  std::uint32_t sum = 0;
  for (std::uint32_t term = 1; term <= last; ++term) {
    sum += term;
    asm volatile("" : "+r"(sum));  // or the compiler would use the formula
  }
  return sum;
}

// The counts of the intervals that were not refused.
template <typename Work>
std::vector<double> timed_runs(const CycleCounter& counter, Work work) {
  std::vector<double> counts;
  counts.reserve(cycle_samples);
  CycleRefusal refusal = CycleRefusal::none;
  for (std::size_t sample = 0; sample < cycle_samples; ++sample) {
    const CycleStamp start = counter.start();
    work();
    const CycleInterval interval = counter.stop(start);
    if (interval.count) counts.push_back(static_cast<double>(*interval.count));
    refusal = interval.refusal;
  }
  if (!counts.empty()) return counts;
  throw unavailable({fmt::format("every interval was refused: {}", describe(refusal))});
}

// A slow timer mostly counts zero for a read, so the median will not do. Interrupts are left out.
double mean_without_outliers(std::vector<double> counts, double step) {
  const double limit = (2 * median(counts)) + step;
  std::erase_if(counts, [&](double count) { return count > limit; });
  return std::reduce(counts.begin(), counts.end()) / static_cast<double>(counts.size());
}

}  // namespace

CycleTiming time_sum(Kernel& kernel, CycleMode mode) {
  const CycleCounter counter(kernel, mode);
  CycleTiming timing{.terms = summed_terms,
                     .source = counter.source(),
                     .unit = counter.unit(),
                     .resolution = counter.resolution(),
                     .user_space_only = counter.user_space_only()};
  const auto counts = timed_runs(counter, [&] { timing.sum = sum_up_to(summed_terms); });
  const Nanoseconds before = kernel.now();
  const auto empty = timed_runs(counter, [] {});
  timing.read_nanoseconds =
      static_cast<double>((kernel.now() - before).count()) / (2 * cycle_samples);
  timing.read_cost = mean_without_outliers(empty, timing.resolution);
  if (const double net = median(counts) - timing.read_cost; net > 0) timing.count = net;
  timing.spread = spread(counts);
  timing.samples = counts.size();
  timing.refused = cycle_samples - counts.size();
  if (const auto& why = counter.why_no_cycles()) {
    timing.findings.push_back(
        {.code = "not_core_cycles",
         .where = "cycles",
         .evidence = fmt::format("a timer is used instead of the cycle counter: {}", why->what()),
         .advice = why->fix()});
  }
  return timing;
}

}  // namespace bytelane
