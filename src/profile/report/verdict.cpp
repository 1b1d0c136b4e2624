#include "profile/report/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace bytelane::profile {
namespace {

// The confidence interval may cross the threshold by this much. Otherwise a program near the
// threshold could never get a verdict.
constexpr double verdict_margin = 0.05;
// With less of the CPU time sampled, even a memory-bound program would seem not to wait.
constexpr double least_judged_share = 0.2;
constexpr double deciding_samples = 250;  // enough for a verdict at any share

struct Interval {
  double low = 0;
  double high = 0;
};

Interval wilson_interval(double fraction, double samples) {
  constexpr double z = 1.96;
  const double spread = z * z / samples;
  const double centre = (fraction + (spread / 2)) / (1 + spread);
  const double half =
      z * std::sqrt(((fraction * (1 - fraction)) + (spread / 4)) / samples) / (1 + spread);
  return {std::clamp(centre - half, 0.0, fraction), std::clamp(centre + half, fraction, 1.0)};
}

void ask_for_longer_run(const Evidence& evidence, double sampled_share, Report& report) {
  constexpr double slowest_samples_per_second = 100;
  const auto samples = static_cast<double>(evidence.samples);
  const double cpu_seconds = evidence.cpu_seconds.value_or(0);
  const double seconds = samples >= 5 ? cpu_seconds * deciding_samples / samples
                                      : deciding_samples / slowest_samples_per_second;
  report.reason =
      fmt::format("{} too few to decide.",
                  evidence.samples == 1 ? "One sample is"
                                        : format_quantity(evidence.samples, "sample") + " are");
  if (sampled_share > 0 || samples == 0)
    report.needed_cpu_seconds = std::ceil(std::max(seconds, 2 * cpu_seconds) * 10) / 10;
}

}  // namespace

void judge(const Evidence& evidence, Report& report) {
  if (!evidence.cpu_seconds) {
    report.reason =
        "The samples show which loads are slow, but not what share of the CPU time they take.";
    return;
  }
  const double cpu_seconds = *evidence.cpu_seconds;
  const double kernel_share =
      cpu_seconds > 0 ? evidence.kernel_seconds.value_or(0) / cpu_seconds : 0;
  const double sampled_share = std::max(0.0, 1 - kernel_share - evidence.unsampled_share);
  const bool is_much_unsampled = evidence.unsampled_share * cpu_seconds > 0.1 &&
                                 evidence.unsampled_share >= memory_bound_share;
  const std::string unsampled_reason =
      fmt::format("{} of the CPU time is in code that could not be sampled.",
                  format_percent(evidence.unsampled_share));
  const std::string kernel_reason =
      fmt::format("{} of the CPU time is in the kernel, where memory waits are not measured.",
                  format_percent(kernel_share));
  if (evidence.samples < least_samples || sampled_share < least_judged_share) {
    if (is_much_unsampled) {
      report.reason = unsampled_reason;
    } else if (kernel_share * cpu_seconds > 0.1 && kernel_share > 0.5) {
      report.reason = kernel_reason;
    } else {
      ask_for_longer_run(evidence, sampled_share, report);
    }
    return;
  }

  double share = 0;
  for (const Wait& wait : evidence.waits) share += wait.share;
  share = std::min(share, sampled_share);
  const Interval interval =
      wilson_interval(share / sampled_share, static_cast<double>(evidence.samples));
  const double low = std::min(share, interval.low * sampled_share);
  const double high = std::max(share, interval.high * sampled_share);
  report.memory_share = share;
  report.memory_share_low = low;
  report.memory_share_high = high;
  if (share >= memory_bound_share && low >= memory_bound_share - verdict_margin) {
    report.verdict = MemoryVerdict::memory_bound;
  } else if (share >= memory_bound_share || high > memory_bound_share + verdict_margin) {
    ask_for_longer_run(evidence, sampled_share, report);
  } else if (share + evidence.unsampled_share > memory_bound_share + verdict_margin) {
    report.reason = unsampled_reason;
  } else if (kernel_share > 0.5) {
    report.reason = kernel_reason;
  } else {
    report.verdict = MemoryVerdict::not_memory_bound;
  }
}

}  // namespace bytelane::profile
