#include <unistd.h>

#include "host/host.hpp"

namespace bytelane::test {
namespace {

class BesidePerf : public OnHost {
 public:
  void SetUp() override {
    OnHost::SetUp();
    if (!IsSkipped() && shell("command -v perf").status != 0)
      GTEST_SKIP() << "perf is not installed";
  }
  static double value_of(const std::string& words, const std::string& event) {
    const Outcome outcome = shell("bytelane stat --json " + words);
    return number(event_row(outcome.last(), event)["value"]);
  }
};

// Digits are left out, so the lines must agree in everything else.
TEST_F(BesidePerf, TheLayoutsAreTheSame) {
  const Outcome outcome = shell(R"sh(
    shape() { "$@" -e task-clock,faults,cycles -- workload touch 9000 2>&1 | grep -v cycles | sed -E 's/[0-9]+/N/g; s/:u//; s,[KM]/sec,/sec,'; }
    for flags in -x, -j '-x; -r 3' '-j -r 3' '-x, -I 9000' '-j -I 9000' '-x, -I 9000 --summary' '-x, --all-user'; do
      diff <(shape perf stat $flags) <(shape bytelane stat $flags) && echo same
    done | uniq -c)sh");
  EXPECT_EQ(outcome.out, "      8 same\n") << outcome.err;
}

TEST_F(BesidePerf, EveryFlagOfPerfsWorksOrIsRefusedByName) {
  const Outcome outcome = shell(R"sh(
    flags=$(perf stat -h 2>&1 | grep -oE '^ +(-[a-zA-Z], )?--[a-z-]+' | tr , ' ')
    for flag in $flags; do
      bytelane stat --help | grep -qE -- "(^| |,)$flag(,| |$)" || bytelane stat $flag true 2>&1 | grep -q "perf's $flag" || echo $flag
    done
    [ $(wc -w <<<"$flags") -gt 60 ] && echo checked)sh");
  EXPECT_EQ(outcome.out, "checked\n");
}

TEST_F(BesidePerf, ControlCountsOnlyBetweenEnableAndDisable) {
  const std::string program = R"sh(bash -c 'say() { echo $1 >ctl; read -r _ <ack; }
    workload touch 9000; say enable; workload touch 3000; say disable; workload touch 9000')sh";
  for (const char* control : {"fifo:ctl,ack", "fd:7,8 7<>ctl 8<>ack"}) {
    const Outcome outcome = shell(fmt::format(
        "mkfifo ctl ack; bytelane stat --json -e faults -D -1 --control {} {}", control, program));
    EXPECT_NEAR(number(event_row(outcome.last(), "faults")["value"]), 3200, 200) << control;
  }
}

TEST_F(BesidePerf, ControlOutlastsTheDelayAndNamesWhatItIgnores) {
  const Outcome outcome = shell(R"sh(mkfifo ctl ack
    bytelane stat -x, -e faults -D 200 --control fifo:ctl,ack bash -c \
      'for word in disable "enable faults"; do echo $word >ctl; read -r _ <ack; done; sleep 0.4; workload touch 9000')sh");
  EXPECT_THAT(outcome.err,
              HasSubstr("# warning: --control: 'enable faults' is not a known command"));
  EXPECT_LT(parse_double(outcome.err.substr(0, outcome.err.find(','))).value_or(0), 5000);
}

TEST_F(BesidePerf, ChildrenAndTheStartCanBeLeftOut) {
  EXPECT_THAT(shell("bytelane stat -D 9000 true 2>&1").out, HasSubstr("the run ended before"));
  EXPECT_LT(value_of("-i -e faults -- sh -c 'workload touch 5000; true'", "faults"), 1000);
  EXPECT_NEAR(
      value_of("-D 700 -e faults -- sh -c 'workload touch 9000; sleep 1.5; workload touch 3000'",
               "faults"),
      3200, 200);
  EXPECT_EQ(
      event_row(shell("bytelane stat --json -D 9000 -e faults true").last(), "faults")["value"],
      nullptr);
}

TEST_F(BesidePerf, HooksTimeoutAndOutputsDoWhatPerfsDo) {
  const Outcome outcome = shell(R"sh(
    bytelane stat -r 2 -n -o /dev/null --pre 'printf \<' --post 'printf \>' printf run; echo
    bytelane stat --pre false echo never 2>/dev/null; echo $?
    bytelane stat -x, -e cs --timeout 50 -o /dev/null sleep 600; echo $?
    for run in 1 2; do bytelane stat -x, -e faults -o file --append true; done; grep -c faults file; grep -c '^# started on' file
    bytelane stat -x, -e faults --log-fd 3 true 3>&1 | grep -c faults
    bytelane stat -x, -e faults -t $$ --timeout 10 2>&1 >/dev/null | grep -c faults)sh");
  EXPECT_EQ(outcome.out, "<run><run>\n1\n0\n2\n2\n1\n1\n") << outcome.err;
}

TEST_F(BesidePerf, TheCommandsTimesAndPeakMemoryAreEvents) {
  const Json summary =
      shell(
          "bytelane stat --json -e task-clock,duration_time,user_time,system_time,peak-rss "
          "workload touch 50000")
          .last();
  const auto value = [&](const char* name) { return number(event_row(summary, name)["value"]); };
  EXPECT_EQ(value("duration_time"), number(summary["seconds"]));
  EXPECT_NEAR(value("user_time") + value("system_time"), number(summary["cpu_seconds"]), 1e-6);
  EXPECT_GT(value("system_time"), 0);
  EXPECT_NEAR(value("peak-rss"), 50000.0 * static_cast<double>(sysconf(_SC_PAGESIZE)), 8e6);
}

}  // namespace
}  // namespace bytelane::test
