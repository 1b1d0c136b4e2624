#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "bench/disturbance.hpp"
#include "bench/experiments.hpp"
#include "bench/pressure.hpp"

namespace bytelane::test {
namespace {

TEST(RatioEstimates, TheIntervalHoldsTheTruthNineteenTimesInTwenty) {
  for (const std::size_t count : {2U, 7U, 12U, 30U}) {
    std::mt19937 random(count);
    std::lognormal_distribution<double> noise(std::log(1.3), 0.1);
    int covered = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      std::vector<double> ratios(count);
      for (double& ratio : ratios) ratio = noise(random);
      const RatioEstimate estimate = estimate_ratio(ratios);
      if (estimate.low <= 1.3 && estimate.high >= 1.3) ++covered;
    }
    EXPECT_NEAR(covered / 4000.0, 0.95, 0.012) << count;
  }
}

Sensitivity verdict_for(const RatioEstimate& command,
                        const RatioEstimate& victim = {1.5, 1.4, 1.6}) {
  return judge_pressure(command, victim).sensitivity;
}

TEST(PressureVerdicts, TheWholeIntervalDecides) {
  EXPECT_EQ(verdict_for({1.37, 1.3, 1.45}), Sensitivity::memory_sensitive);
  EXPECT_EQ(verdict_for({1.0, 0.99, 1.01}), Sensitivity::insensitive);
  EXPECT_EQ(verdict_for({1.0, 0.8, 1.25}), Sensitivity::inconclusive);
  EXPECT_EQ(verdict_for({1.3, 1.0, 1.7}), Sensitivity::inconclusive);
}

TEST(PressureVerdicts, AHogThatDoesNotBiteClearsNobody) {
  EXPECT_EQ(verdict_for({1.0, 0.99, 1.01}, {1.01, 1.0, 1.02}), Sensitivity::inconclusive);
  EXPECT_EQ(verdict_for({1.0, 0.99, 1.01}, {1.3, 0.9, 1.9}), Sensitivity::inconclusive);
  EXPECT_EQ(verdict_for({1.04, 1.035, 1.045}, {1.12, 1.11, 1.13}), Sensitivity::inconclusive);
}

TEST(LatencyLevels, ACacheAsSlowAsDramIsNotPassedOffAsThatCache) {
  const auto level = [](const char* name, std::optional<std::uint64_t> capacity, double median) {
    return LatencyLevel{name, capacity, {.size_bytes = 6U << 20U, .nanoseconds{.median = median}}};
  };
  const LatencyLevel second = level("L2", 1U << 20U, 5);
  const LatencyLevel crowded = level("L3", 32U << 20U, 145);
  const LatencyLevel dram = level("DRAM", std::nullopt, 170);
  const auto findings = caches_not_held({second, crowded, dram});
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].where, "L3");
  EXPECT_THAT(findings[0].evidence, testing::HasSubstr("within 6 MiB took 85% of DRAM's time"));
  EXPECT_TRUE(caches_not_held({second, level("L3", 32U << 20U, 70), dram}).empty());
  EXPECT_TRUE(caches_not_held({second, crowded}).empty());
  EXPECT_TRUE(caches_not_held({}).empty());
}

TEST(Disturbance, EachSignIsNamedAndAQuietRunHasNone) {
  using testing::HasSubstr;
  EXPECT_EQ(
      disturbance_in({.seconds = 1, .cpu_share = 0.99, .stolen_seconds = 0.01, .spread = 0.05}),
      "");
  EXPECT_EQ(disturbance_in({.seconds = 0.05, .stolen_seconds = 0.01}), "");
  EXPECT_THAT(disturbance_in({.seconds = 1, .cpu_share = 0.5}), HasSubstr("only 50%"));
  EXPECT_THAT(disturbance_in({.seconds = 1, .stolen_seconds = 0.2}),
              HasSubstr("hypervisor took 20%"));
  EXPECT_THAT(disturbance_in({.seconds = 1, .spread = 0.3}), HasSubstr("spread by 30%"));
}

}  // namespace
}  // namespace bytelane::test
