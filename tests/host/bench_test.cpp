#include "support/outcome.hpp"
#include "system/affinity.hpp"
#include "system/topology.hpp"

namespace bytelane::test {
namespace {

TEST(BenchOnHost, ARivalForTheCpuIsNoticedAndNothingIsSaved) {
  const std::string pinned = "taskset -c " + std::to_string(allowed_cpus().front());
  const Outcome outcome = shell(pinned + " timeout 120 workload loop 999999999999 &\n" +
                                "XDG_STATE_HOME=$PWD/state bytelane bench --json --kernel read "
                                "--size 8M --save; kill $!; ls state >&2");
  EXPECT_THAT(text(outcome.last()["results"].at(0)["disturbance"]), HasSubstr("had its CPU only"));
  EXPECT_EQ(row_with(outcome.last()["findings"], {{"code", "disturbed"}})["severity"], "warning");
  EXPECT_THAT(outcome.err, HasSubstr("No such file"));
}

TEST(BenchOnHost, LimitsAreSavedInTheStateFolderOrTheReasonIsGiven) {
  const Outcome outcome = shell(
      "HOME=$PWD XDG_STATE_HOME= bytelane bench --json --kernel read --save && cat "
      ".local/state/bytelane/limits-*.json >&2");
  const Json finding = outcome.last()["findings"].back();
  if (finding["code"] == "not_saved") GTEST_SKIP() << text(finding["evidence"]);
  EXPECT_EQ(Json::parse(outcome.err)["bandwidth"].at(0)["bytes_per_second"],
            outcome.last()["results"].at(0)["bytes_per_second"]);
}

TEST(BenchOnHost, ProgressIsForTerminalsOnly) {
  if (shell("command -v script").status != 0) GTEST_SKIP() << "script(1) is not installed";
  EXPECT_THAT(shell("script -qec 'bytelane bench latency --size 8K' /dev/null").out,
              HasSubstr("\rMeasuring latency at 4 KiB"));
  EXPECT_EQ(shell("bytelane bench latency --size 8K").err, "");
}

TEST(SurveyOnHost, ShowsLimitsCountersAndANextStep) {
  const std::string screen = shell("bytelane survey").out;
  for (const char* part :
       {"Bandwidth", "Latency", "DRAM refresh", "Core counters", "Self-test", "Next:"})
    EXPECT_THAT(screen, HasSubstr(part));
}

TEST(SurveyOnHost, ASignalEndsItWithAllItsParts) {
  const Outcome outcome = shell(R"sh(
    bytelane survey --json &
    until grep -q '^SigBlk:.*[1-9]' /proc/$!/status && [ /proc/$!/exe -ef bytelane ]; do :; done
    kill $!; wait $!)sh");
  EXPECT_EQ(outcome.status, 143);
  std::vector<std::string> types;
  for (const auto& part : outcome.lines()) types.push_back(part["type"]);
  EXPECT_THAT(types, testing::ElementsAre("doctor", "selftest", "bandwidth", "latency", "refresh"));
}

class PressureOnHost : public testing::Test {
 public:
  void SetUp() override {
    if (cores_of(Machine(linux_kernel()), allowed_cpus()).size() < 2) {
      GTEST_SKIP() << "needs two cores";
    }
  }
};

TEST_F(PressureOnHost, EveryRunGetsItsInputAndOnlyItsOwnCores) {
  const Outcome outcome = shell(
      "echo input >file; bytelane pressure --json --runs 2 -- sh -c 'echo $(cat) $(nproc)' <file");
  EXPECT_EQ(outcome.status, 0);
  const Json result = outcome.last();
  const std::string line = "input " + std::to_string(result["command_cpus"].size()) + "\n";
  EXPECT_EQ(outcome.out, line + line + line + line + line);
  EXPECT_EQ(result["command_cpus"].size() + result["hog_cpus"].size(), allowed_cpus().size());
  EXPECT_LE(number(result["low"]), number(result["slowdown"]));
  EXPECT_LE(number(result["slowdown"]), number(result["high"]));
  EXPECT_THAT(shell("bytelane pressure --help").out, HasSubstr("rerunning"));
}

TEST_F(PressureOnHost, WorkThatRanOnlyOnceIsNeverCalledInsensitive) {
  const Json result = shell(
                          "echo 1 | bytelane pressure --json --runs 2 -- sh -c 'if read -r time; "
                          "then sleep $time; fi'")
                          .last();
  EXPECT_EQ(row_with(result["findings"], {{"code", "first_run_differs"}})["severity"], "warning");
  EXPECT_NE(result["verdict"], "insensitive");
}

TEST_F(PressureOnHost, AFailingCommandOrOneCoreIsAClearError) {
  const Outcome failing = shell("bytelane pressure -- sh -c 'echo ran; exit 6'");
  EXPECT_EQ(failing.status, 6);
  EXPECT_EQ(failing.out, "ran\n");
  EXPECT_THAT(failing.err, HasSubstr("failed with status 6"));
  EXPECT_EQ(shell("bytelane pressure -- ./no-such-program").status, 127);
  EXPECT_EQ(
      shell("taskset -c " + std::to_string(allowed_cpus().front()) + " bytelane pressure -- true")
          .status,
      3);
}

TEST_F(PressureOnHost, ASignalKeepsThePairsThatAreDone) {
  const Outcome outcome = shell(
      "bytelane pressure --json -- sh -c 'echo >>runs; [ $(wc -l <runs) -lt 6 ] || { kill $PPID; "
      "exec sleep 60; }'");
  EXPECT_EQ(outcome.status, 143);
  EXPECT_EQ(outcome.last()["runs"], 2);
}

TEST_F(PressureOnHost, NoHogOutlivesSigkill) {
  // The third run is beside the hog. Anything that survived would keep the pipe open.
  const Outcome outcome = shell(R"sh(
    bytelane pressure -- sh -c 'echo >>runs; [ $(wc -l <runs) -lt 3 ] || kill -KILL $PPID' | timeout 60 cat
    echo "${PIPESTATUS[*]}")sh");
  EXPECT_EQ(outcome.out, "137 0\n");
}

}  // namespace
}  // namespace bytelane::test
