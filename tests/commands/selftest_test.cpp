#include <linux/perf_event.h>

#include "bench/cache_flush.hpp"
#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

using namespace std::chrono_literals;

constexpr double reads = 4000;

// A machine whose traffic goes to ranks 0 and 4 of two channels, over a steady background. Each
// trial reads a counter three times; the load falls between the first two.
class Selftest : public OnFakeKernel {
 public:
  Selftest() {
    kernel.files = x86_machine({.sockets = 1, .boxes = 3});
    kernel.step_per_clock_read = 5ms;
    kernel.rate_of = [](const PerfRequest& request) { return Rate{request.cpu < 0 ? 0 : 1e5}; };
    kernel.before_read = [this](FakeEvent& event) {
      if (event.reads % 3 == 1) event.count += load_on(event);
    };
  }
  void SetUp() override {
    if (!can_flush_cache) GTEST_SKIP() << "this CPU cannot flush its caches from user space";
  }

  [[nodiscard]] double load_on(const FakeEvent& event) const {
    const EventCode& code = event.request.code;
    if (code.type == PERF_TYPE_SOFTWARE) return 4096;
    if (code.type < FakeKernel::first_uncore_type) return reads;
    if (code.type == 15) return 0;
    const double dram_reads = reads * dram_factor(event.reads / 3);
    if (code.config == 0x0304) return dram_reads / 2;
    return code.config == 0x10b0 || code.config == 0x10b4 ? dram_reads / 4 : 0;
  }
  Outcome selftest() { return run("selftest --json --reads 4000"); }
  static Json check(const Outcome& outcome, const char* name) {
    return row_with(outcome.last()["checks"], {{"name", name}});
  }

  std::function<double(int trial)> dram_factor = [](int) { return 1.03; };
};

TEST_F(Selftest, TrueCountersPassAtEveryLevel) {
  const Outcome outcome = selftest();
  EXPECT_EQ(outcome.status, 0);
  const Json checks = outcome.last()["checks"];
  ASSERT_EQ(checks.size(), 7U);
  for (const auto& level : checks) EXPECT_EQ(level["verdict"], "PASS") << level;
  const Json ranks = check(outcome, "dram_ranks");
  EXPECT_EQ(ranks["parts"].size(), 3U * 8);
  const Json rank = row_with(ranks["parts"], {{"channel", "uncore_imc_1"}, {"rank", 4}});
  EXPECT_EQ(rank["counted"], 1030);
  EXPECT_EQ(rank["background"], 1000);
  EXPECT_EQ(rank["running_fraction"], 1);
}

TEST_F(Selftest, NoBoxIsAskedForMoreThanItsCounters) {
  std::size_t most_open = 0;
  kernel.errno_of = [&](const PerfRequest& request) {
    const auto open = std::ranges::count_if(kernel.events, [&](const FakeEvent& event) {
      return event.is_open && event.request.code.type == request.code.type;
    });
    most_open = std::max(most_open, static_cast<std::size_t>(open) + 1);
    return 0;
  };
  EXPECT_EQ(selftest().status, 0);
  EXPECT_EQ(most_open, 4U);
  kernel.files["/proc/meminfo"] = "MemAvailable: 16384 kB\n";  // keeps the survey's loads small
  EXPECT_THAT(run("survey").out, HasSubstr("DRAM ranks"));
  EXPECT_EQ(most_open, 4U);
}

TEST_F(Selftest, DoubledCountsFailWithTheirRatio) {
  dram_factor = [](int) { return 2; };
  const Outcome outcome = selftest();
  EXPECT_EQ(outcome.status, 4);
  EXPECT_EQ(check(outcome, "llc_misses")["verdict"], "PASS");
  EXPECT_EQ(check(outcome, "dram_channels")["verdict"], "FAIL");
  EXPECT_THAT(run("selftest --reads 4000").out, HasSubstr("FAIL, ratio 2.00"));
}

TEST_F(Selftest, TheToleranceIsTenPercent) {
  for (const auto& [factor, verdict] :
       {std::pair{0.89, "FAIL"}, {0.91, "PASS"}, {1.09, "PASS"}, {1.11, "FAIL"}}) {
    dram_factor = [factor = factor](int) { return factor; };
    EXPECT_EQ(check(selftest(), "dram_channels")["verdict"], verdict) << factor;
  }
}

TEST_F(Selftest, ARightMedianAmidNoiseIsNoPass) {
  dram_factor = [](int trial) { return 1 + (0.3 * (trial - 3)); };
  const Outcome outcome = selftest();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(check(outcome, "dram_channels")["verdict"], "too noisy to tell");
}

TEST_F(Selftest, CountersThatRunOnTimeNeverPass) {
  dram_factor = [](int) { return 0; };
  kernel.rate_of = [](const auto&) {
    return Rate{reads / 3 / 10e-3};
  };  // just right for one window
  EXPECT_EQ(check(selftest(), "dram_channels")["verdict"], "FAIL");
}

TEST_F(Selftest, AFailedBoxMattersOnlyIfReadsAreMissing) {
  for (const auto& [type, verdict] : {std::pair{15U, "PASS"}, {14U, "not available"}}) {
    kernel.errno_of = [type = type](const PerfRequest& request) {
      return request.code.type == type ? EINVAL : 0;
    };
    EXPECT_EQ(check(selftest(), "dram_channels")["verdict"], verdict);
  }
}

TEST_F(Selftest, WithNothingToCountItSaysSo) {
  become_ordinary_user(kernel.files, 3);
  kernel.errno_of = [](const auto&) { return EACCES; };
  const Outcome outcome = selftest();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(check(outcome, "dram_channels")["verdict"], "not available");
  EXPECT_EQ(check(outcome, "page_faults").at("counted"), nullptr);
}

TEST_F(Selftest, BadOptionsAreNamed) {
  kernel.files["/proc/meminfo"] = "MemAvailable: 1048576 kB\n";
  EXPECT_THAT(run("selftest --stride 8").err, HasSubstr("multiple of 64"));
  EXPECT_THAT(run("selftest --stride 1G").err, HasSubstr("only 1 GiB of memory is free"));
  EXPECT_THAT(run("selftest --cpu 9999").err, HasSubstr("CPU 9999"));
}

}  // namespace
}  // namespace bytelane::test
