#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "analysis/reading.hpp"
#include "analysis/window.hpp"
#include "support/generators.hpp"

namespace bytelane::test {
namespace {

// One counter's running totals, one snapshot after another, as a run's reading.
Reading reading_over(const std::vector<RawValue>& totals, Subject subject = Subject::cpu) {
  const Plan plan{.counters = {{.subject = subject}}};
  Window total;
  for (std::size_t at = 1; at < totals.size(); ++at) {
    extend(total, window_between(plan, {.values = {totals[at - 1]}}, {.values = {totals[at]}}));
  }
  return sum_counters(plan, total, std::vector<std::size_t>{0});
}

bool nearly(double left, double right) { return std::abs(left - right) <= 1e-9 * std::abs(right); }

std::uint64_t any_below(std::uint64_t end) { return any_from_to<std::uint64_t>(0, end - 1); }

TEST(Scaling, LargeCountsDoNotOverflow) {
  const Reading reading = reading_over({{}, {1'000'000'000'000, 40'000'000'000, 10'000'000'000}});
  EXPECT_EQ(reading.value, 4e12);
  EXPECT_EQ(reading.running_fraction, 0.25);
  EXPECT_EQ(reading.method, Method::scaled);
}

TEST(Scaling, ACounterThatNeverRanHasNoValue) {
  const Reading reading = reading_over({{}, {0, 1000, 0}});
  EXPECT_EQ(reading.value, std::nullopt);
  EXPECT_TRUE(reading.missing.value().cause.starts_with("not counted"));
}

TEST(Scaling, EachIntervalIsScaledByItsOwnTimes) {
  // 100 at full share, then 100 at a tenth. Scaling the totals would give 364.
  EXPECT_EQ(reading_over({{}, {100, 1000, 1000}, {200, 2000, 1100}}).value, 1100);
}

TEST(Scaling, AnIntervalWithoutATurnIsMadeUpForInTheTotal) {
  const Reading reading = reading_over({{}, {100, 1000, 1000}, {100, 2000, 1000}});
  EXPECT_EQ(reading.value, 200);
  EXPECT_EQ(reading.method, Method::scaled);
}

TEST(Scaling, AThreadAsleepCountsZeroButAStoppedCpuNothing) {
  const std::vector<RawValue> still{{5, 9, 9}, {5, 9, 9}};
  EXPECT_EQ(reading_over(still, Subject::threads).value, 0);
  EXPECT_EQ(reading_over(still, Subject::cpu).value, std::nullopt);
}

RC_GTEST_PROP(Scaling, ASteadyRateIsRecoveredWhateverTheSharesAndTheStart, ()) {
  const std::uint64_t per_nanosecond = any_below(1000);
  const RawValue start{any_below(1ULL << 63U), any_below(1ULL << 62U), any_below(1ULL << 62U)};
  std::vector<RawValue> totals{start};
  for (std::uint64_t interval = 0, last = any_below(8); interval <= last; ++interval) {
    const std::uint64_t running_ns =
        (any_below(3) * any_below(1ULL << 40U)) + (interval == 0 ? 1 : 0);
    RawValue next = totals.back();
    next.count += per_nanosecond * running_ns;
    next.running_ns += running_ns;
    next.enabled_ns += running_ns + any_below(1ULL << 40U) + 1;
    totals.push_back(next);
  }
  const Reading reading = reading_over(totals);
  const auto enabled_ns = static_cast<double>(totals.back().enabled_ns - start.enabled_ns);
  const auto running_ns = static_cast<double>(totals.back().running_ns - start.running_ns);
  RC_ASSERT(nearly(reading.value.value(), static_cast<double>(per_nanosecond) * enabled_ns));
  RC_ASSERT(nearly(reading.per_second.value(), static_cast<double>(per_nanosecond) * 1e9));
  RC_ASSERT(nearly(reading.running_fraction.value(), running_ns / enabled_ns));
}

RC_GTEST_PROP(Scaling, AnyTwoReadingsGiveASaneValueOrAReason, ()) {
  const auto any_value = [] { return *rc::gen::arbitrary<std::uint64_t>(); };
  for (int attempt = 0; attempt < 20; ++attempt) {
    const RawValue before{any_value(), any_value(), any_value()};
    const RawValue after{any_value(), any_value(), any_value()};
    const Reading reading = reading_over({before, after});
    RC_ASSERT(reading.value.has_value() != reading.missing.has_value());
    if (!reading.value) continue;
    RC_ASSERT(after.count >= before.count);
    RC_ASSERT(std::isfinite(*reading.value));
    RC_ASSERT(*reading.value >= static_cast<double>(after.count - before.count));
    RC_ASSERT((reading.running_fraction > 0 && reading.running_fraction <= 1));
  }
}

RC_GTEST_PROP(Scaling, KindsOfCoreAreSummedUnscaledHoweverTheTimeIsShared, ()) {
  const Plan plan{.counters = {{}, {}}, .pools = {{.counters = {0, 1}}}};
  const std::uint64_t enabled_ns = 1 + any_below(1ULL << 40U);
  const std::uint64_t big_ns = any_below(enabled_ns + 1);
  const RawValue big{3 * big_ns, enabled_ns, big_ns};
  const RawValue little{enabled_ns - big_ns, enabled_ns, enabled_ns - big_ns};
  const Window window =
      window_between(plan, {.values = {RawValue{}, RawValue{}}}, {.values = {big, little}});
  const Reading reading = sum_counters(plan, window, plan.pools[0].counters);
  RC_ASSERT(reading.value.value() == static_cast<double>(big.count + little.count));
  RC_ASSERT(reading.method == Method::counted);
}

}  // namespace
}  // namespace bytelane::test
