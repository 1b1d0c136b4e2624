#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/reference_traces.hpp"

namespace bytelane::test {
namespace {

const ReferenceTrace& reference_named(std::string_view name) {
  return *std::ranges::find(reference_traces, name, &ReferenceTrace::name);
}

double distance_to_nearer(double value, double first, double second) {
  return std::min(std::abs(value - first), std::abs(value - second));
}

class DramReference : public testing::TestWithParam<ReferenceTrace> {};

TEST_P(DramReference, AgreesWithTheSimulators) {
  const auto& [name, mapping, pattern, write_every, ramulator, dramsim3, tolerance] = GetParam();
  const model::DramResult result = simulate(GetParam());
  const double percent = 100 * result.utilization();
  EXPECT_NEAR(percent, ramulator.percent_of_peak, 0.1);
  if (tolerance > 0) {
    EXPECT_NEAR(percent, dramsim3.percent_of_peak, tolerance);
  }
  EXPECT_LE(
      distance_to_nearer(100 * result.row_hit_rate(), ramulator.hit_percent, dramsim3.hit_percent),
      1);
}

INSTANTIATE_TEST_SUITE_P(Traces, DramReference, testing::ValuesIn(reference_traces),
                         [](const auto& trace) { return trace.param.name; });

// The patterns repeat, so a tenth of the requests shows the same share.
constexpr std::uint64_t short_run_requests = 30'000;

TEST(DramByHand, WithoutRefreshOneRuleSetsTheShare) {
  struct Formula {
    const char* trace;
    double share;
    const char* limit;
  };
  for (const auto& [trace, share, limit] : {Formula{"sequential_b", 1, "data_bus"},
                                            {"one_group_hits", 4.0 / 6, "tCCD_L"},
                                            {"all_banks_misses", 16.0 / 26, "tFAW"},
                                            {"one_group_misses", 16.0 / 56, "tRC"},
                                            {"same_bank", 4.0 / 56, "tRC"}}) {
    const auto result = simulate(reference_named(trace), {.refresh = false}, short_run_requests);
    EXPECT_NEAR(result.utilization(), share, 0.0005) << trace;
    EXPECT_EQ(result.limited_by(), limit) << trace;
    // All that is lost goes to that one rule.
    EXPECT_NEAR(result.lost_share(result.losses().at(0)), 1 - share, 0.005) << trace;
  }
}

TEST(DramByHand, WithoutRefreshTheOtherTracesMatchRamulator) {
  for (const auto& [trace, percent] : {std::pair{"random", 61.21},
                                       {"sequential_a", 77.11},
                                       {"mixed_sequential_a", 76.31},
                                       {"mixed_sequential_b", 91.58}}) {
    const auto result = simulate(reference_named(trace), {.refresh = false}, short_run_requests);
    EXPECT_NEAR(100 * result.utilization(), percent, 1) << trace;
  }
  const auto random = simulate(reference_named("random"), {.refresh = false}, short_run_requests);
  EXPECT_LE(random.utilization(), 16.0 / 26);
  EXPECT_EQ(random.limited_by(), "tFAW");
}

TEST(DramByHand, EachPresetsOneBankRateIsABurstInEveryRowCycle) {
  for (const auto& [name, share] : {std::pair{"ddr3-1600", 4.0 / 39},
                                    {"ddr4-2400", 4.0 / 56},
                                    {"ddr4-3200", 4.0 / 74},
                                    {"ddr5-4800", 8.0 / 116},
                                    {"ddr5-6400", 8.0 / 149}}) {
    const model::DramMemory memory({.device = model::dram_preset(name)});
    EXPECT_EQ(memory.device().burst_bytes(), 64U);
    const auto result =
        simulate_dram(memory, {.refresh = false}, {model::PatternKind::stride, 1U << 17U, 2000});
    EXPECT_NEAR(result.utilization(), share, 0.0001) << name;
  }
}

TEST(DramByHand, OneReadTakesAnActivateALatencyAndABurst) {
  const auto result = simulate_dram(model::DramMemory(), {}, {.requests = 1});
  EXPECT_EQ(result.clocks, 17U + 17 + 4);
  EXPECT_DOUBLE_EQ(result.lost_share(model::DramLoss::rcd), 17.0 / 38);
  EXPECT_DOUBLE_EQ(result.lost_share(model::DramLoss::cas_latency), 17.0 / 38);
}

TEST(DramByHand, ChannelsAddUpUnlessTheStrideSkipsThem) {
  const model::DramMemory memory({.mapping = mapping_b, .channels = 8});
  const auto spread = simulate_dram(memory, {.refresh = false}, {.requests = short_run_requests});
  EXPECT_NEAR(spread.bytes_per_second(), 8 * 19.2e9, 1e9);
  const auto narrow =
      simulate_dram(memory, {.refresh = false}, {model::PatternKind::stride, 512, 10'000});
  EXPECT_NEAR(narrow.bytes_per_second(), 19.2e9, 0.1e9);
  EXPECT_EQ(narrow.limited_by(), "idle");
}

TEST(DramQueueDepth, FollowsRamulator) {
  using Percents = std::array<double, 5>;
  for (const auto& [trace, percents] :
       {std::pair{"sequential_a", Percents{65.12, 68.01, 74.69, 92.57, 95.11}},
        {"sequential_b", {95.08, 95.12, 95.12, 95.12, 95.12}},
        {"random", {54.01, 58.18, 57.74, 57.75, 57.75}},
        {"mixed_sequential_b", {72.75, 80.31, 87.07, 90.85, 92.82}}}) {
    unsigned depth = 8;
    for (const double percent : percents) {
      const auto result = simulate(reference_named(trace), {depth});
      EXPECT_NEAR(100 * result.utilization(), percent, 0.03) << trace << " at " << depth;
      depth *= 2;
    }
  }
}

TEST(DramPatterns, RandomPlacesAreThoseOfTheReferenceTrace) {
  const model::DramMemory memory;
  const auto result = simulate_dram(memory, {.commands_to_keep = 100},
                                    {.kind = model::PatternKind::random, .requests = 3});
  std::vector<model::DramLocation> read;
  for (const auto& command : result.commands) {
    if (command.kind == model::DramCommandKind::read) read.push_back(command.location);
  }
  const std::array expected{memory.locate(0x122145bc0), memory.locate(0x17dd71b40),
                            memory.locate(0x1f12745c0)};
  EXPECT_TRUE(std::ranges::is_permutation(read, expected));
}

}  // namespace
}  // namespace bytelane::test
