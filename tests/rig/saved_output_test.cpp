#include "rig/emulated_imc/rates.h"
#include "rig/rig.hpp"
#include "support/fake_gpus.hpp"

namespace bytelane::test {
namespace {

TEST_F(Rig, ReplayEqualsLiveWithDramAndNvlinkTogether) {
  const Outcome live = capture("record");
  EXPECT_GT(number(dram_row(live.last())["bytes_per_second"]), 1e9);
  EXPECT_GT(number(link_row(live.last(), 0)["tx_bytes_per_second"]), 1e9);
  EXPECT_EQ(shell("bytelane report --json " + path("emulated.bytelane")).out, live.out);
}

TEST_F(Rig, EveryFormOfPerfsOutputGivesTheProgrammedRate) {
  double programmed = 0;
  for (unsigned at = 0; at < 16; ++at)
    programmed += 64e3 * emulated_counts_per_ms(at / 8, at % 8, 0x0304);
  int forms = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path(""))) {
    if (!entry.path().filename().string().starts_with("perf_form")) continue;
    SCOPED_TRACE(content_of(entry.path()));
    const Json summary = shell("bytelane report --json " + entry.path().string()).last();
    // perf's own clock starts before its counters, and the guest is slow.
    EXPECT_NEAR(number(dram_row(summary)["read_bytes_per_second"]), programmed, 0.1 * programmed);
    EXPECT_NEAR(number(dram_row(summary)["read_bytes"]) / number(dram_row(summary)["write_bytes"]),
                3, 0.1);
    EXPECT_NEAR(number(event_row(summary, "cpu-clock")["value"]) / number(summary["seconds"]), 2,
                0.2);
    ++forms;
  }
  EXPECT_EQ(forms, 14);
  const Json by_channel = shell("bytelane report --json " + path("perf_form_channels")).last();
  EXPECT_EQ(dram_row(by_channel, 1, "uncore_imc_5")["status"], "IDLE");
}

}  // namespace
}  // namespace bytelane::test
