#include "bytelane/bank_model.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "model/index_expression.hpp"
#include "support/generators.hpp"

namespace bytelane::test {
namespace {

using model::evaluate_expression;
using model::warp_access;
using model::WarpAccess;

TEST(BankModel, GivesThePublishedCounts) {
  struct Case {
    unsigned width_bytes;
    const char* index;
    unsigned wavefronts;
    unsigned ideal;
    const char* active = "1";
  };
  for (const auto& [width_bytes, index, wavefronts, ideal, active] :
       {Case{4, "t", 1, 1},
        {4, "2*t", 2, 1},
        {4, "3*t", 1, 1},
        {4, "32*t", 32, 1},
        {4, "33*t", 1, 1},
        {4, "2*t + t/16", 1, 1},
        {4, "7", 1, 1},
        {2, "t", 1, 1},
        {8, "t", 2, 2},
        {8, "t/2", 1, 1},
        {16, "(t/16)*4 + (t%16)/8 + ((t%8)/4)*8", 4, 2},
        {16, "(t/8)*2 + (t<16 ? ((t%8)/2)%2 : t%2)", 4, 4},
        {16, "(t/8)*2 + ((t%8)/2)%2", 2, 2},
        {16, "4", 2, 2, "t == 15 || t == 16"},
        {16, "4", 1, 1, "t == 0 || t == 15"},
        {16, "0", 2, 2},
        {16, "t", 4, 4},
        {16, "8*t", 32, 4},
        // The rows of an ldmatrix x4.
        {16, "(t%16)*8 + t/16", 32, 4},
        {16, "(t%16)*9 + t/16", 4, 4}}) {
    const auto cost = bank_cost(warp_access(index, width_bytes, active));
    EXPECT_EQ(cost.wavefronts, wavefronts) << width_bytes << " bytes at " << index;
    EXPECT_EQ(cost.ideal_wavefronts, ideal) << width_bytes << " bytes at " << index;
  }
}

// Nsight Compute's wavefronts, and the clocks that tests/cuda measured.
TEST(BankModel, GivesAnH100sFiguresForPartlyIdleWarps) {
  struct Case {
    bool is_store;
    unsigned width_bytes;
    const char* index;
    const char* active;
    unsigned wavefronts;
    unsigned clocks;
  };
  for (const auto& [is_store, width_bytes, index, active, wavefronts, clocks] :
       {Case{false, 16, "4", "t == 0 || t == 15", 1, 2},
        {false, 16, "t", "t < 8", 1, 4},
        {false, 16, "8*t", "t < 8", 8, 8},
        {false, 8, "t", "t < 16", 1, 2},
        {true, 16, "4", "t == 15 || t == 16", 2, 4},
        {true, 8, "t", "t < 16", 1, 2}}) {
    WarpAccess access = warp_access(index, width_bytes, active);
    access.is_store = is_store;
    EXPECT_EQ(bank_cost(access).wavefronts, wavefronts) << index << " where " << active;
    EXPECT_EQ(bank_cost(access).clocks, clocks) << index << " where " << active;
  }
}

bool lanes_pair_up(const WarpAccess& access, unsigned distance) {
  for (unsigned lane = 0; lane < 32; ++lane) {
    const auto own = access.byte_addresses.at(lane);
    if (own && access.byte_addresses.at(lane ^ distance).value_or(*own) != *own) return false;
  }
  return true;
}

// Plays the hardware byte by byte: in each round, each bank serves the first word asked of it.
unsigned rounds_to_serve(std::vector<unsigned> bytes) {
  unsigned rounds = 0;
  for (; !bytes.empty(); ++rounds) {
    std::array<std::optional<unsigned>, 32> served;
    std::vector<unsigned> waiting;
    for (const unsigned byte : bytes) {
      auto& word = served.at(byte / 4 % 32);
      if (!word) word = byte / 4;
      if (word != byte / 4) waiting.push_back(byte);
    }
    bytes = waiting;
  }
  return rounds;
}

unsigned brute_force_wavefronts(const WarpAccess& access) {
  const bool merges = !access.is_store && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2));
  unsigned phase_lanes = 32;
  if (access.width_bytes == 8 && !merges) phase_lanes = 16;
  if (access.width_bytes == 16) phase_lanes = merges ? 16 : 8;
  std::array<std::vector<unsigned>, 4> phases;
  for (unsigned lane = 0; lane < 32; ++lane) {
    const auto address = access.byte_addresses.at(lane);
    for (unsigned byte = 0; address && byte < access.width_bytes; ++byte) {
      phases.at(lane / phase_lanes).push_back(*address + byte);
    }
  }
  unsigned wavefronts = 0;
  for (const auto& bytes : phases) wavefronts += rounds_to_serve(bytes);
  return wavefronts;
}

RC_GTEST_PROP(BankModel, AgreesWithABruteForceCount, (bool is_store)) {
  WarpAccess access{.width_bytes = 1U << any_under(5), .is_store = is_store};
  const unsigned elements = 2U << any_under(10);
  const unsigned copied_bit = any_under(3);  // 1 and 2 make loads merge
  for (unsigned lane = 0; lane < 32; ++lane) {
    auto& address = access.byte_addresses.at(lane);
    address = (lane & copied_bit) != 0 ? access.byte_addresses.at(lane ^ copied_bit)
                                       : any_under(elements) * access.width_bytes;
    if (lane > 0 && any_under(8) == 0) address.reset();
  }
  RC_ASSERT(bank_cost(access).wavefronts == brute_force_wavefronts(access));
}

RC_GTEST_PROP(BankFixes, APastedFixHasNoConflictAndMergesNoElements, ()) {
  const unsigned width_bytes = 2U << any_under(4);
  const std::string index = fmt::format("t / {} * {} + t % {}", 1U << any_under(3),
                                        (1 + any_under(4)) << any_under(7), 1U << any_under(3));
  const WarpAccess access = warp_access(index, width_bytes);
  const auto fixes = explain_banks(access, index).fixes;
  RC_PRE(!fixes.empty());  // too few cases with a fix fail the test
  for (const auto& fix : fixes) {
    const WarpAccess fixed = warp_access(fix.expression, width_bytes);
    RC_ASSERT(brute_force_wavefronts(fixed) == bank_cost(access).ideal_wavefronts);
    for (unsigned lane = 0; lane < 32; ++lane) {
      const auto element = static_cast<int>(*access.byte_addresses.at(lane) / width_bytes);
      RC_ASSERT(evaluate_expression(fix.layout, {{"i", element}}) ==
                static_cast<int>(*fixed.byte_addresses.at(lane) / width_bytes));
    }
    std::set<int> places;
    for (int element = 0; element < 200; ++element) {
      RC_ASSERT(places.insert(evaluate_expression(fix.layout, {{"i", element}})).second);
    }
  }
}

std::vector<std::string> fix_expressions(const model::BankExplanation& explanation) {
  std::vector<std::string> expressions;
  expressions.reserve(explanation.fixes.size());
  for (const auto& fix : explanation.fixes) expressions.push_back(fix.expression);
  return expressions;
}

TEST(BankFixes, AreTheTextbookOnes) {
  using testing::ElementsAre;
  const auto fixes = [](const char* index, unsigned width_bytes) {
    return fix_expressions(explain_banks(warp_access(index, width_bytes), index));
  };
  EXPECT_THAT(fixes("t*32", 4), ElementsAre("t * 33", "(t*32) ^ (((t*32) >> 5) & 31)"));
  EXPECT_THAT(fixes("2*t", 4), ElementsAre("(2*t) + (2*t) / 32", "(2*t) ^ (((2*t) >> 5) & 1)"));
  EXPECT_EQ(fixes("t*96", 4).at(0), "t * 97");
  EXPECT_EQ(fixes("t*8", 16).at(0), "t * 9");
  EXPECT_EQ(fixes("t*64", 2).at(0), "t * 66");
  EXPECT_THAT(fixes("t", 4), ElementsAre());
  EXPECT_THAT(fix_expressions(model::explain_tile({32, 32})),
              ElementsAre("row * 33 + col", "row * 32 + (col ^ (row & 31))"));
  EXPECT_EQ(model::explain_tile({32, 33}).worst().cost.conflicts(), 0U);
}

TEST(BankFixes, ATileFixServesRowsAndColumnsAlike) {
  // Two rows of this tile share a warp, so no padding suits both walks.
  const auto explanation = model::explain_tile({16, 16});
  ASSERT_EQ(explanation.fixes.size(), 1U);
  EXPECT_EQ(explanation.fixes[0].kind, model::BankFixKind::swizzle);
  for (const auto& [first, second] : {std::pair{"row", "col"}, {"col", "row"}}) {
    for (int warp = 0; warp < 8; ++warp) {
      std::set<int> banks;
      for (int lane = 0; lane < 32; ++lane) {
        const int place = evaluate_expression(
            explanation.fixes[0].layout, {{first, (2 * warp) + (lane / 16)}, {second, lane % 16}});
        EXPECT_LT(place, 256);
        banks.insert(place % 32);
      }
      EXPECT_EQ(banks.size(), 32U);
    }
  }
}

TEST(IndexExpression, FollowsC) {
  for (const auto& [text, value] : {std::pair{"1 + t * 2", 11},
                                    {"20 - t - 3", 12},
                                    {"1 << t - 3", 4},
                                    {"t & 6 == 4", 0},
                                    {"1 | t ^ 3 & 6", 7},
                                    {"-t / 2 + -t % 2", -3},
                                    {"~t + !t + !0", -5},
                                    {"t < 5 ? 1 : t >= 6 ? 2 : 3", 3},
                                    {"010 + 0x10 + 0b10 + 0", 26},
                                    {"t != 5 && 1 / (t - 5)", 0},
                                    {"t <= 5 || 1 / 0", 1},
                                    {"t > 9 ? 1 << 40 : t >> 1", 2}}) {
    EXPECT_EQ(evaluate_expression(text, {{"t", 5}}), value) << text;
  }
}

TEST(IndexExpression, PointsAtWhatIsWrong) {
  for (const auto& [text, cause] : {std::pair<std::string, const char*>{
                                        "32 / (t - 3) + 40", "t = 3, division by zero at column 4"},
                                    {"t * ", "expected a number, a name or '(' at column 5"},
                                    {"(t + 1", "expected ')' at column 7"},
                                    {"2 t", "expected an operator at column 3"},
                                    {"4 - t", "t = 5, the index is negative"},
                                    {"t * threadIdx.y", "unknown name 'threadIdx.y'"},
                                    {"t * 1.5", "'1.5' is not a 32-bit int"},
                                    {"(t - 1u) % 32", "'1u' is not a 32-bit int"},
                                    {"--t", "not supported"},
                                    {"t << 32", "a shift by 32"},
                                    {"t * 2000000000 % 7", "t = 2, a 32-bit int overflows"},
                                    {std::string(500, '(') + "t", "levels of nesting"},
                                    {std::string(2000, '1'), "at most 1024"}}) {
    const std::string index = text;
    EXPECT_THAT([&] { static_cast<void>(warp_access(index)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace bytelane::test
