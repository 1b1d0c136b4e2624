#include "bytelane/detail/mapped_page.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <optional>

#include "bytelane/cycles.hpp"

namespace bytelane::test {
namespace {

using detail::MappedPage;

class PageRead : public testing::Test {
 public:
  // The registers, for read_page().
  static bool may_read(std::uint32_t /*index*/) { return is_open; }
  static std::uint64_t counter(std::uint32_t index) {
    ++register_reads;
    return on_read(index);
  }

  void SetUp() override {
    is_open = true;
    register_reads = 0;
  }
  [[nodiscard]] std::optional<std::uint64_t> read() const {
    std::uint64_t count = 0;
    return detail::read_page<PageRead>(page, count, [] {}) ? std::optional(count) : std::nullopt;
  }

  static inline bool is_open;
  static inline int register_reads;
  static inline std::function<std::uint64_t(std::uint32_t)> on_read;
  MappedPage page{.index = 1, .capabilities = MappedPage::offers_counter, .counter_bits = 48};
};

TEST_F(PageRead, TheRegisterIsSignExtendedToItsWidth) {
  page.offset = 0x7FFF'FFFF'FFFF;
  on_read = [](std::uint32_t) { return 0x8000'0000'1001; };
  EXPECT_EQ(read(), 4096U);

  page.counter_bits = 32;
  page.offset = 0x7FFF'FFFF;
  on_read = [](std::uint32_t) { return 0xDEAD'BEEF'8000'1001; };
  EXPECT_EQ(read(), 4096U);

  page.counter_bits = 64;
  page.offset = 1;
  EXPECT_EQ(read(), 0xDEAD'BEEF'8000'1002);
}

TEST_F(PageRead, IsRepeatedWhenThePageChangesUnderIt) {
  on_read = [&](std::uint32_t index) -> std::uint64_t {
    if (index == 2) return 7;
    page.sequence += 2;
    page.index = 2;
    page.offset = 100;
    return 999'999;
  };
  EXPECT_EQ(read(), 107U);
  EXPECT_EQ(register_reads, 2);
}

TEST_F(PageRead, TouchesNoRegisterThatIsNotOffered) {
  page.index = 0;
  EXPECT_EQ(read(), std::nullopt);
  page.index = 1;
  page.capabilities = 0;
  EXPECT_EQ(read(), std::nullopt);
  page.capabilities = MappedPage::offers_counter;
  is_open = false;
  EXPECT_EQ(read(), std::nullopt);
  EXPECT_EQ(register_reads, 0);
}

TEST_F(PageRead, TimeComesFromTheTimerWithoutOverflow) {
  page.time_shift = 20;
  page.time_multiplier = 1U << 19U;  // half a nanosecond a tick
  page.time_offset = 0 - (std::uint64_t{1} << 59U);
  EXPECT_EQ(detail::nanoseconds_since_update(page, (std::uint64_t{1} << 60U) + 2000), 1000U);

  page.capabilities |= MappedPage::has_short_timer;
  page.time_mask = 0xFFFF'FFFF;
  page.time_cycles = 0xFFFF'FF00;
  page.time_offset = 0 - (page.time_cycles / 2);
  EXPECT_EQ(detail::nanoseconds_since_update(page, 0x100), 0x100U);  // it has wrapped
}

#ifdef __x86_64__
TEST(TopDownRegister, IsLeftToTheKernel) {
  EXPECT_FALSE(detail::Registers::may_read((1U << 29U) + 1));
  EXPECT_TRUE(detail::Registers::may_read((1U << 30U) + 2));
}
#endif

}  // namespace
}  // namespace bytelane::test
