#include "host/host.hpp"
#include "support/fake_gpus.hpp"

namespace bytelane::test {
namespace {

const char* const busy_gpus = R"({"machine": "h100", "traffic": [{"tx": 10e9}]})";

TEST(RecordingOnHost, AfterSigkillEveryWholeSnapshotReadsAndTheLossIsStated) {
  const auto lines = shell(with_fake_nvml(busy_gpus) + R"sh(
    bytelane record -o run --interval 0.05 --json >live &
    until [[ -s live && $(wc -l <live) -ge 3 ]]; do sleep 0.05; done
    kill -KILL $!; wait
    bytelane report --json run >replayed && cmp <(head -n 3 live) <(head -n 3 replayed) && cat replayed)sh")
                         .lines();
  EXPECT_NEAR(number(link_row(lines.back(), 7)["tx_bytes_per_second"]), 180e9, 1.8e9);
  EXPECT_EQ(findings_with(lines.back(), "recording_cut").size(), 1U);
}

TEST(RecordingOnHost, AFullFileEndsTheRunWithWhatWasWritten) {
  const Outcome outcome = shell(with_fake_nvml(busy_gpus) + R"sh(
    (ulimit -f 100; bytelane record -o run --interval 10ms --duration 60 >/dev/null; echo "status $?" >&2)
    bytelane report --json --summary run)sh");
  EXPECT_THAT(outcome.err, HasSubstr("snapshots can be read"));
  EXPECT_THAT(outcome.err, HasSubstr("status 1"));
  EXPECT_EQ(findings_with(outcome.last(), "recording_cut").size(), 1U);
}

using RecordedCommand = OnHost;

TEST_F(RecordedCommand, ASecondRecorderOfTheFileIsRefused) {
  const Outcome outcome = shell(R"sh(
    bytelane record -o run --json -- sh -c 'bytelane record --force -o run -- true 2>second' 2>live
    cat second >&2; bytelane report --json run | cmp - live)sh");
  EXPECT_THAT(outcome.err, HasSubstr("run is being written by another process"));
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(RecordedCommand, TheReplayNotesWorkThatOutlivedTheCount) {
  const Outcome outcome = shell(R"sh(
    mkfifo gate; bytelane record -o run --json -- setsid -f cp gate copy 2>live; echo >gate
    bytelane report --json run | cmp - live && cat live)sh");
  EXPECT_EQ(findings_with(outcome.last(), "work_outlived_count").size(), 1U);
}

}  // namespace
}  // namespace bytelane::test
