#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

class LargeMachine : public OnFakeKernel {};

TEST_F(LargeMachine, EightSocketsOf128CpusAnd12ChannelsAddUp) {
  kernel.files = x86_machine({.model = 0xad, .sockets = 8, .cpus_per_socket = 128, .boxes = 12});
  const Json summary = run("stat -a --json --duration 1").last();
  EXPECT_EQ(event_row(summary, "cycles")["value"], 1024e6);
  EXPECT_EQ(summary["dram"].size(), 1U + 8 + 96);
  EXPECT_EQ(dram_row(summary)["bytes_per_second"], 96 * 4 * 64e6);
  for (const FakeEvent& event : kernel.events) ASSERT_EQ(event.reads, 2);
}

}  // namespace
}  // namespace bytelane::test
