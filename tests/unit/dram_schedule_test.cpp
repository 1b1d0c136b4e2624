#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <set>

#include "bytelane/dram_explanation.hpp"
#include "support/generators.hpp"
#include "support/schedule_checker.hpp"

namespace bytelane::test {
namespace {

using model::DramCommandKind;
using model::DramLevel;
using model::DramMemory;
using model::DramRequest;

// Few address bits vary, so that hits, conflicts and busy banks all occur.
std::vector<DramRequest> mixed_requests(std::uint64_t seed, std::size_t count) {
  std::mt19937_64 random(seed);
  const std::uint64_t some_bits = random();
  const std::uint64_t varying_bits = seed % 3 == 0 ? some_bits : some_bits & random();
  const std::uint64_t write_eighths = random() % 9;
  std::vector<DramRequest> requests(count);
  for (auto& request : requests) request = {random() & varying_bits, random() % 8 < write_eighths};
  return requests;
}

model::DramResult whole_schedule(const DramMemory& memory, unsigned queue_depth,
                                 const std::vector<DramRequest>& requests) {
  model::DramSimulation simulation(memory, {queue_depth, true, SIZE_MAX});
  for (const auto& request : requests) simulation.add(request);
  return simulation.result();
}

void check_any_schedule(const model::DramDevice& device) {
  const DramMemory memory({*rc::gen::element<std::string>("row-first", "xor-hashed"), device,
                           1U << any_from_to<unsigned>(0, 1), 1U << any_from_to<unsigned>(0, 2)});
  const auto requests =
      mixed_requests(any_from_to<unsigned>(0, 1U << 30U), any_from_to<unsigned>(1, 200));
  const auto result = whole_schedule(memory, any_from_to<unsigned>(1, 40), requests);
  RC_ASSERT(broken_rule(device, result.commands) == "");

  std::multiset<std::pair<model::DramLocation, bool>> wanted;
  std::multiset<std::pair<model::DramLocation, bool>> served;
  for (const auto& request : requests) {
    wanted.emplace(memory.locate(request.address), request.is_write);
  }
  for (const auto& [clock, kind, location] : result.commands) {
    if (kind == DramCommandKind::read || kind == DramCommandKind::write) {
      served.emplace(location, kind == DramCommandKind::write);
    }
  }
  RC_ASSERT(std::ranges::equal(served, wanted));
  const auto activates =
      std::ranges::count(result.commands, DramCommandKind::activate, &model::DramCommand::kind);
  RC_ASSERT(result.row_hits + static_cast<std::uint64_t>(activates) == requests.size());
  RC_ASSERT(std::accumulate(result.lost_clocks.begin(), result.lost_clocks.end(),
                            result.data_clocks) == result.clocks * memory.channels());
  RC_ASSERT(std::ranges::max(result.lost_clocks) <= result.clocks * memory.channels());
}

class DramPreset : public testing::TestWithParam<const char*> {};

TEST_P(DramPreset, NoScheduleBreaksARuleOrLosesARequestOrAClock) {
  EXPECT_TRUE(rc::check([] {
    model::DramDevice device = model::dram_preset(GetParam());
    // So that short schedules meet refreshes too.
    if (*rc::gen::arbitrary<bool>()) device.timings.refi = 2 * device.timings.rfc;
    check_any_schedule(device);
  }));
}

TEST_P(DramPreset, EveryRankIsRefreshedOnceInEveryInterval) {
  const DramMemory memory({.device = model::dram_preset(GetParam()), .ranks = 2});
  const auto result = simulate_dram(memory, {.commands_to_keep = SIZE_MAX},
                                    {model::PatternKind::stride, 1U << 18U, 1000, 3});
  EXPECT_EQ(broken_rule(memory.device(), result.commands), "");
  const unsigned interval_clocks = memory.device().timings.refi;
  std::array<std::uint64_t, 2> refreshes{};
  for (const auto& [clock, kind, location] : result.commands) {
    if (kind != DramCommandKind::refresh) continue;
    EXPECT_EQ(clock / interval_clocks, ++refreshes.at(location.rank));
  }
  EXPECT_THAT(refreshes, testing::Each(result.commands.back().clock / interval_clocks));
}

INSTANTIATE_TEST_SUITE_P(All, DramPreset,
                         testing::Values("ddr3-1600", "ddr4-2400", "ddr4-3200", "ddr5-4800",
                                         "ddr5-6400"));

RC_GTEST_PROP(DramSchedule, NoRuleIsBrokenWithOddTimings, ()) {
  model::DramDevice device = model::dram_preset("ddr4-2400");
  auto& t = device.timings;
  for (unsigned* timing : {&t.cl, &t.cwl, &t.rp, &t.rtp, &t.wr, &t.faw, &t.rfc, &t.rank_gap}) {
    *timing = any_from_to<unsigned>(1, 50);
  }
  t.refi = any_from_to<unsigned>(100, 400);
  check_any_schedule(device);
}

// Shows that the checker sees each rule, and that the model waits no longer than it must.
TEST(DramSchedule, OneMoreClockOfAnyTimingIsFoundBroken) {
  using Timings = model::DramTimings;
  model::DramDevice device = model::dram_preset("ddr4-2400");
  device.timings.refi = 1000;
  std::vector<std::vector<model::DramCommand>> schedules;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const DramMemory memory({.device = device, .ranks = seed % 2 == 0 ? 1 : 2});
    schedules.push_back(whole_schedule(memory, 16, mixed_requests(seed, 300)).commands);
  }
  int position = 0;
  for (const auto timing :
       {&Timings::cl, &Timings::cwl, &Timings::rcd, &Timings::rp, &Timings::ras, &Timings::rtp,
        &Timings::wr, &Timings::ccd_s, &Timings::ccd_l, &Timings::ccd_l_write, &Timings::rrd_s,
        &Timings::rrd_l, &Timings::faw, &Timings::wtr_s, &Timings::wtr_l, &Timings::rfc,
        &Timings::read_to_write_gap, &Timings::rank_gap}) {
    model::DramDevice slower = device;
    ++(slower.timings.*timing);
    const auto is_broken = [&](const auto& commands) {
      return !broken_rule(slower, commands).empty();
    };
    EXPECT_TRUE(std::ranges::any_of(schedules, is_broken)) << "timing " << position;
    ++position;
  }
}

std::uint64_t place_number(const DramMemory& memory, std::uint64_t address) {
  const auto [channel, rank, group, bank, row, column] = memory.locate(address);
  const std::array values{channel, rank, group, bank, row, column};
  std::uint64_t number = 0;
  for (const DramLevel level : model::dram_levels) {
    const unsigned value = values.at(static_cast<std::size_t>(level));
    if (value >= memory.count(level)) throw std::out_of_range(name_of(level));
    number = (number * memory.count(level)) + value;
  }
  return number;
}

// For a linear mapping: no XOR of address bits may vanish.
bool has_full_rank(const DramMemory& memory) {
  std::vector<std::uint64_t> images;
  for (std::uint64_t bit = 64; bit < memory.capacity_bytes(); bit *= 2) {
    images.push_back(place_number(memory, bit));
  }
  while (!images.empty()) {
    const std::uint64_t pivot = images.back();
    images.pop_back();
    if (pivot == 0) return false;
    for (auto& image : images) image ^= (image & pivot & (~pivot + 1)) != 0 ? pivot : 0;
  }
  return true;
}

RC_GTEST_PROP(DramMapping, EveryNamedOneIsLinearAndOfFullRankSoOneToOne, ()) {
  static const auto memories = [] {
    std::vector<DramMemory> all;
    for (const auto& name : model::dram_mapping_names()) all.emplace_back(model::DramChoice{name});
    for (const auto& device : model::dram_presets()) {
      for (const char* name : {"row-first", "group-interleaved", "xor-hashed"}) {
        all.emplace_back(model::DramChoice{name, device, 4, 2});
      }
    }
    RC_ASSERT(std::ranges::all_of(all, has_full_rank));
    return all;
  }();
  const auto any_address = rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>());
  const std::uint64_t first = *any_address;
  const std::uint64_t second = *any_address;
  for (const DramMemory& memory : memories) {
    RC_ASSERT(place_number(memory, first ^ second) ==
              (place_number(memory, first) ^ place_number(memory, second)));
  }
}

RC_GTEST_PROP(DramMapping, AUsersOwnIsAcceptedExactlyIfItIsOneToOne, ()) {
  static const auto tiny = model::parse_dram_device(
      R"({"base": "ddr4-2400", "bank_groups": 2, "banks_per_group": 2, "rows": 2, "columns": 16})");
  std::string text;
  std::vector<unsigned> masks;
  for (const char* level : {"group", "bank", "row", "column"}) {
    masks.push_back(any_from_to<unsigned>(1, 15));
    text += std::string(" ") + level + "=";
    for (unsigned bit = 0; bit < 4; ++bit) {
      if (((masks.back() >> bit) & 1U) != 0) text += std::to_string(6 + bit) + "^";
    }
    text.pop_back();
  }
  std::vector<std::uint64_t> places(16);
  for (unsigned burst = 0; burst < places.size(); ++burst) {
    for (const unsigned mask : masks) {
      places[burst] = (2 * places[burst]) + static_cast<unsigned>(std::popcount(burst & mask) % 2);
    }
  }
  if (std::set(places.begin(), places.end()).size() < places.size()) {
    RC_ASSERT_THROWS_AS(DramMemory({text, tiny}), Error);
    return;
  }
  const DramMemory memory({text, tiny});
  for (unsigned burst = 0; burst < places.size(); ++burst) {
    RC_ASSERT(place_number(memory, std::uint64_t{64} * burst) == places[burst]);
  }
}

TEST(DramMapping, TheReferenceMappingsHaveTheirPublishedBits) {
  const auto bits = [](const char* mapping) {
    const DramMemory memory({mapping});
    std::string text;
    for (const DramLevel level : model::dram_levels) text += memory.address_bits(level) + " ";
    return text;
  };
  EXPECT_EQ(bits("row-first"), "  13-14 15-16 17-32 6-12 ");
  EXPECT_EQ(bits("group-interleaved"), "  6-7 15-16 17-32 8-14 ");
  EXPECT_EQ(bits("row:bank:column:group"), bits("group-interleaved"));
  EXPECT_EQ(bits("group=6,7;bank=15-16"), bits("group-interleaved"));
  EXPECT_EQ(bits("haswell-2ch"), "7^8^9^12^13^18^19 16^20  14^18,15^19,17^21 18-33 6-12 ");
}

}  // namespace
}  // namespace bytelane::test
