#include <unistd.h>

#include "support/outcome.hpp"
#include "support/probes.hpp"

namespace bytelane::test {
namespace {

TEST(BenchOnHost, ARivalForTheCpuIsNoticedAndNothingIsSaved) {
  const std::string pinned = "taskset -c " + std::to_string(probe::cpus().front());
  const Outcome outcome = shell(pinned + " timeout 120 workload loop 999999999999 &\n" +
                                "XDG_STATE_HOME=$PWD/state bytelane bench --json --kernel read "
                                "--size 8M --save; kill $!; ls state >&2");
  EXPECT_THAT(text(outcome.last()["results"].at(0)["disturbance"]), HasSubstr("had its CPU only"));
  EXPECT_EQ(row_with(outcome.last()["findings"], {{"code", "disturbed"}})["severity"], "warning");
  EXPECT_THAT(outcome.err, HasSubstr("No such file"));
}

// No test can make a host quiet, so the figure itself says which outcome is due.
TEST(BenchOnHost, LimitsAreSavedIfAndOnlyIfTheWholeMachineRanQuietly) {
  const TemporaryDirectory home;
  const Outcome outcome =
      shell("HOME=" + home.path() + " XDG_STATE_HOME= bytelane bench --json --kernel read --save");
  const Json row = outcome.last()["results"].at(0);
  const bool is_due = !row.at("disturbed").get<bool>() &&
                      std::ssize(probe::cpus()) == sysconf(_SC_NPROCESSORS_ONLN);
  EXPECT_EQ(outcome.status, is_due ? 0 : 1);
  EXPECT_EQ(outcome.last()["findings"].back()["code"], is_due ? "saved" : "not_saved");
  const Outcome file = shell("cat " + home.path(".local/state/bytelane/limits-*.json"));
  ASSERT_EQ(file.status == 0, is_due);
  if (!is_due) return;
  EXPECT_EQ(Json::parse(file.out)["bandwidth"].at(0)["bytes_per_second"], row["bytes_per_second"]);
}

// Whether this machine's own refresh shows is unknown, so the clock plays one.
TEST(BenchOnHost, RefreshFindsThePeriodOfTheStallsAndNoneInRandomOnes) {
  if (!probe::flushes_caches) GTEST_SKIP() << probe::no_flush;
  const auto with_period = [](int nanoseconds) {
    return shell(fmt::format(
                     "REFRESH_PERIOD_NS={} ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "
                     "LD_PRELOAD={}/tests/librefresh_clock.so bytelane bench refresh --json",
                     nanoseconds, BYTELANE_BINARY_DIR))
        .last();
  };
  const Json periodic = with_period(3900);
  EXPECT_NEAR(number(periodic["period_seconds"]), 3.9e-6, 0.003 * 3.9e-6);
  EXPECT_EQ(periodic["confidence"], 1);
  const Json random = with_period(0);
  EXPECT_EQ(random.at("period_seconds"), nullptr);
  EXPECT_THAT(text(random["unavailable"]), HasSubstr("no peak stood out"));
}

TEST(BenchOnHost, ProgressIsForTerminalsOnly) {
  if (shell("command -v script").status != 0) GTEST_SKIP() << "script(1) is not installed";
  EXPECT_THAT(shell("script -qec 'bytelane bench latency --size 8K' /dev/null").out,
              HasSubstr("\rMeasuring latency at 4 KiB"));
  EXPECT_EQ(shell("bytelane bench latency --size 8K").err, "");
}

TEST(SurveyOnHost, ShowsLimitsCountersAndANextStep) {
  const std::string screen = shell("bytelane survey").out;
  for (const char* part : {"Bandwidth", "Latency", "DRAM refresh", "Core counters", "Self-test",
                           "Next: 'bytelane where -- COMMAND'"})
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

}  // namespace
}  // namespace bytelane::test
