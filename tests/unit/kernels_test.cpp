#include <gmock/gmock.h>

#include <cstring>
#include <set>

#include "bench/access_patterns.hpp"
#include "bench/pointer_chain.hpp"
#include "bench/stream_arrays.hpp"
#include "system/memory.hpp"

namespace bytelane::test {
namespace {

std::vector<Variant> variants_of(StreamKernel kernel) {
  std::vector<Variant> variants;
  for (const auto& instructions : instruction_sets()) {
    for (unsigned bits = 0; bits < 8; ++bits) {
      for (const std::size_t streams : {1U, 3U, 8U}) {
        variants.push_back({kernel, &instructions, (bits & 1U) != 0, streams,
                            (bits & 2U) != 0 ? most_lines_per_step : 1,
                            (bits & 4U) != 0 ? most_prefetch_bytes : 0});
      }
    }
  }
  std::erase_if(variants, [](const Variant& variant) { return variant.loop() == nullptr; });
  return variants;
}

class Kernels : public testing::TestWithParam<StreamKernel> {
 public:
  Mapping memory{1U << 20U, PageSize::small};
};

TEST_P(Kernels, EveryVariantGivesTheRightResultAndStaysInBounds) {
  const auto variants = variants_of(GetParam());
  ASSERT_GE(variants.size(), 12U);
  for (const std::size_t bytes :
       {StreamArrays::least_bytes, std::size_t{5000}, std::size_t{400'000}}) {
    StreamArrays arrays(GetParam(), memory.data(), bytes);
    ASSERT_LE(arrays.bytes(), bytes);
    ASSERT_GE(arrays.bytes() + 1536, bytes);
    std::memset(memory.data() + arrays.bytes(), 0x5a, 64);
    arrays.initialise();
    for (const auto& variant : variants) {
      arrays.poison_target();
      arrays.sweep(variant);
      ASSERT_TRUE(arrays.holds_right_result()) << describe(variant) << " on " << bytes;
      ASSERT_EQ(memory.data()[arrays.bytes()], std::byte{0x5a}) << describe(variant);
    }
  }
}

TEST_P(Kernels, OneWrongBitIsNoticed) {
  StreamArrays arrays(GetParam(), memory.data(), 100'000);
  arrays.initialise();
  arrays.sweep({.kernel = GetParam()});
  memory.data()[20'000] ^= std::byte{1};
  if (GetParam() == StreamKernel::read) arrays.sweep({});
  EXPECT_FALSE(arrays.holds_right_result());
}

INSTANTIATE_TEST_SUITE_P(All, Kernels,
                         testing::Values(StreamKernel::read, StreamKernel::write,
                                         StreamKernel::copy, StreamKernel::triad));

TEST(BusModel, AnOrdinaryStoreFirstReadsItsLine) {
  EXPECT_EQ(bus_factor({.kernel = StreamKernel::read}), 1);
  EXPECT_EQ(bus_factor({.kernel = StreamKernel::write}), 2);
  EXPECT_EQ(bus_factor({.kernel = StreamKernel::copy}), 1.5);
  EXPECT_DOUBLE_EQ(bus_factor({.kernel = StreamKernel::triad}), 4.0 / 3);
  EXPECT_EQ(bus_factor({.kernel = StreamKernel::copy, .streaming_stores = true}), 1);
}

TEST(VariantSearch, FindsTheBestDespiteOneLuckyTrial) {
  bool was_lucky = false;
  const Variant best = best_variant(StreamKernel::copy, {}, [&](const Variant& variant) {
    if (variant.prefetch_bytes == most_prefetch_bytes && !std::exchange(was_lucky, true)) {
      return 99.0;
    }
    return (variant.streaming_stores ? 1.0 : 2.0) + (variant.streams == 3 ? 4 : 0) +
           (variant.prefetch_bytes == 512 ? 1 : 0);
  });
  EXPECT_FALSE(best.streaming_stores);
  EXPECT_EQ(best.streams, 3U);
  EXPECT_EQ(best.prefetch_bytes, 512U);
}

TEST(VariantSearch, KeepsToTheUsersChoiceEvenWithNoTime) {
  const VariantChoice choice{&instruction_sets().back(), false};
  const Variant best =
      best_variant(StreamKernel::write, choice, [](const auto&) { return std::nullopt; });
  EXPECT_EQ(best.instructions, choice.instructions);
  EXPECT_FALSE(best.streaming_stores);
}

TEST(AccessPatterns, EachReachesEveryLineOnce) {
  constexpr std::size_t bytes = 1U << 20U;
  for (const std::size_t stride : {0U, 64U, 128U, 4096U, 65536U}) {
    std::vector<int> visits(bytes / cache_line_bytes);
    const auto visit = [&](std::size_t at) { ++visits.at(at / cache_line_bytes); };
    if (stride == 0) {
      visit_shuffled(bytes, visit);
    } else {
      visit_strided(bytes, stride, visit);
    }
    EXPECT_THAT(visits, testing::Each(1)) << stride;
  }
}

TEST(AccessPatterns, TheShuffleHasNoStrideToLearn) {
  std::set<std::size_t> strides;
  std::size_t last = 0;
  visit_shuffled(1U << 20U, [&](std::size_t at) { strides.insert(at - std::exchange(last, at)); });
  EXPECT_GT(strides.size(), 1000U);
}

TEST(PointerChain, VisitsEveryLinkOnceOutOfOrder) {
  PointerChain chain(1000, 128);
  const void* start = chain.position();
  std::set<const void*> seen;
  int neighbours = 0;
  for (int step = 0; step < 1000; ++step) {
    const auto* before = static_cast<const char*>(chain.position());
    chain.follow(1);
    seen.insert(chain.position());
    if (chain.position() == before + 128) ++neighbours;
  }
  EXPECT_EQ(seen.size(), 1000U);
  EXPECT_EQ(chain.position(), start);
  EXPECT_LT(neighbours, 10);
}

}  // namespace
}  // namespace bytelane::test
