#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

constexpr auto copy_example = "cp " BYTELANE_SOURCE_DIR "/examples/emulated.bytelane run\n";

TEST(StandardInput, ADashNamesIt) {
  const Outcome outcome = shell("cat " BYTELANE_SOURCE_DIR
                                "/tests/fuzz/seeds/dmidecode/* | bytelane doctor --dimms - --json");
  EXPECT_EQ(outcome.last()["memory"]["source"], "standard input");
}

TEST(StandardInput, AWholeRecordingEndsThoughItsPipeStaysOpen) {
  const Outcome outcome = shell(std::string(copy_example) + R"sh(
    mkfifo pipe
    exec 3<>pipe
    cat run >&3 &
    timeout 60 bytelane report - --json --summary <pipe)sh");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(findings_with(outcome.last(), "recording_cut"), testing::IsEmpty());
}

TEST(StandardInput, ItsFileIsNotWrittenOver) {
  const Outcome outcome =
      shell(std::string(copy_example) + "bytelane report - -o run <run; bytelane report run");
  EXPECT_THAT(outcome.err, HasSubstr("--output would overwrite run"));
  EXPECT_EQ(outcome.status, 0);
}

}  // namespace
}  // namespace bytelane::test
