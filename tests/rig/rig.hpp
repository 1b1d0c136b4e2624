#pragma once

#include "base/numbers.hpp"
#include "support/outcome.hpp"

namespace bytelane::test {

// What guest.sh captured.
class Rig : public testing::Test {
 public:
  void SetUp() override {
    if (std::filesystem::exists(path("skipped"))) GTEST_SKIP() << content_of(path("skipped"));
  }
  static std::string path(const std::string& name) {
    return BYTELANE_BINARY_DIR "/rig-results/" + name;
  }
  static Outcome capture(const std::string& name) { return guest_outcome(path(name)); }
};

}  // namespace bytelane::test
