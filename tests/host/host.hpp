#pragma once

#include "support/outcome.hpp"

namespace bytelane::test {

// The built program on this machine's kernel.
class OnHost : public testing::Test {
 public:
  void SetUp() override {
    const Json source = source_row(shell("bytelane doctor --json").last(), "software_events");
    if (source["available"] != true) GTEST_SKIP() << text(source["cause"]);
  }
};

}  // namespace bytelane::test
