#include <cstdlib>

#include "support/dimms.hpp"
#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

// A Skylake-SP socket with six channels of DDR4-3200, 25.6 GB/s each.
class DramLimit : public OnFakeKernel {
 public:
  DramLimit() {
    setenv("XDG_STATE_HOME", state.path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
    install({.sockets = 1}, slots_of(1, 6, 3200));
    kernel.rate_of = [this](const PerfRequest& request) {
      const double lines =
          gigabytes(request.cpu / 20, static_cast<int>(request.code.type) - 13) * 1e9 / 64;
      const auto other = other_rates.find(request.code.config);
      if (other != other_rates.end()) return Rate{other->second, running_share};
      return Rate{request.code.config == 0x0304 ? lines : 0, running_share};
    };
  }
  void install(const X86& shape, const std::vector<Slot>& slots) {
    kernel.files = x86_machine(shape);
    if (!slots.empty()) kernel.files["/sys/firmware/dmi/tables/DMI"] = smbios_table(slots);
  }
  void load(double each) {
    gigabytes = [each](int, int) { return each; };
  }
  void save_limit(double bus_bytes_per_second) const {
    const Json limits{{"format_version", 1},
                      {"cpu", "Test CPU (family 6, model 0x55)"},
                      {"cpus", 20},
                      {"memory_gibibytes", 0},
                      {"bandwidth",
                       {{{"kernel", "copy"},
                         {"bytes_per_second", 1e9},
                         {"bus_bytes_per_second", bus_bytes_per_second},
                         {"measured_at", 0}}}}};
    static_cast<void>(state.write("bytelane/limits-localhost.json", limits.dump()));
  }
  void add_group(const std::string& name, double bytes_per_second) {
    groups["/sys/fs/resctrl/" + name + "mon_data/mon_L3_00/mbm_total_bytes"] = bytes_per_second;
    const auto update = [this] {
      for (const auto& [path, rate] : groups)
        kernel.files[path] = fmt::format("{:.0f}\n", rate * to_seconds(kernel.time));
    };
    update();
    kernel.before_read = [update](FakeEvent&) { update(); };
  }
  Json summary(const std::string& options = {}) {
    return run("mem --json --duration 1 " + options).last();
  }
  std::size_t count(const char* code, const std::string& options = {}) {
    return findings_with(summary(options), code).size();
  }

  std::function<double(int socket, int box)> gigabytes = [](int, int) { return 10; };
  std::map<std::uint64_t, double> other_rates;
  std::map<std::string, double> groups;
  double running_share = 1;
  TemporaryDirectory state;
};

TEST_F(DramLimit, OneChannelAt20Is78PercentAndAt30Impossible) {
  install({.sockets = 1, .boxes = 1}, slots_of(1, 1, 3200));
  load(20);
  const Json total = dram_row(summary());
  EXPECT_EQ(total["utilization"], 20 / 25.6);
  EXPECT_EQ(total["limit_source"], "smbios");
  EXPECT_EQ(count("counter_implausible"), 0U);
  load(30);
  EXPECT_EQ(dram_row(summary())["status"], "UNKNOWN");
  EXPECT_TRUE(dram_row(summary()).at("utilization").is_null());
  EXPECT_EQ(count("counter_implausible"), 1U);
}

TEST_F(DramLimit, SharesOfThePeakAndOfTheMeasuredLimit) {
  install({.sockets = 1, .boxes = 8}, slots_of(1, 8, 3200));
  save_limit(184e9);
  load(173.0 / 8);
  const Json total = dram_row(summary());
  EXPECT_NEAR(number(total["utilization"]), 173 / 204.8, 1e-6);
  EXPECT_NEAR(number(total["measured_utilization"]), 173.0 / 184, 1e-6);
  EXPECT_THAT(run("mem --duration 1").out,
              HasSubstr("at its limit: on average 84% of its 204.8 GB/s peak"));
  // 75% of the peak, but 83% of what can be had.
  load(19.2);
  EXPECT_EQ(run("mem --fail-on warning").status, 4);
  load(18);
  EXPECT_EQ(run("mem --fail-on warning").status, 0);
}

TEST_F(DramLimit, TheFlagComesFirstAndTheClockLast) {
  EXPECT_EQ(dram_row(summary("--peak 120GB/s"))["utilization"], 0.5);
  install({.sockets = 1}, {});
  EXPECT_TRUE(dram_row(summary()).at("utilization").is_null());
  EXPECT_EQ(count("no_limit"), 1U);
  other_rates[0xff] = 1065.6e6;
  gigabytes = [](int, int box) { return box < 4 ? 10 : 0; };
  const Json total = dram_row(summary());
  EXPECT_EQ(total["limit_bytes_per_second"], 4 * 2133e6 * 8);
  EXPECT_EQ(total["limit_source"], "clock");
  EXPECT_EQ(total["limit_inferred"], true);
  other_rates[0xff] = 1000e6;  // asleep for part of the time
  save_limit(100e9);
  EXPECT_EQ(dram_row(summary())["limit_source"], "measured");
}

TEST_F(DramLimit, EmptyChannelsAreMarkedAndASilentFullOneIsAWarning) {
  auto slots = slots_of(1, 6, 2666);
  slots[2].is_filled = slots[5].is_filled = false;
  install({.sockets = 1}, slots);
  gigabytes = [](int, int box) { return box % 3 == 2 ? 0 : 10; };
  const Json healthy = summary();
  EXPECT_NEAR(number(dram_row(healthy, 0)["limit_bytes_per_second"]), 85.3e9, 0.05e9);
  EXPECT_EQ(dram_row(healthy, 0, "uncore_imc_2")["status"], "EMPTY");
  EXPECT_EQ(row_with(healthy["findings"], {{"code", "channels_unpopulated"}})["severity"], "note");
  EXPECT_EQ(count("channel_imbalance"), 0U);
  gigabytes = [](int, int box) { return box % 3 == 2 || box == 1 ? 0 : 10; };
  EXPECT_EQ(dram_row(summary(), 0, "uncore_imc_5")["status"], "EMPTY");
  EXPECT_THAT(text(findings_with(summary(), "channel_imbalance").at(0)["evidence"]),
              HasSubstr("silent: uncore_imc_1"));
}

TEST_F(DramLimit, PhantomChannelsLeaveThePeakOfTheRealOnes) {
  install({.model = 0x4f, .sockets = 1}, slots_of(1, 4, 2400));
  kernel.before_read = [](FakeEvent& event) {
    if (event.request.code.type >= 17 && event.reads > 0)
      event.added = ~std::uint64_t{0} - (1U << 30U);
  };
  EXPECT_EQ(dram_row(summary())["utilization"], 40 / 76.8);
}

TEST_F(DramLimit, APartOfTheTrafficHasNoPercentage) {
  install({}, slots_of(2, 6, 3200));
  kernel.errno_of = [](const PerfRequest& request) { return request.cpu == 20 ? EACCES : 0; };
  EXPECT_TRUE(dram_row(summary()).at("utilization").is_null());
  EXPECT_EQ(dram_row(summary(), 0)["utilization"], 60 / 153.6);
  install({.sockets = 1, .boxes = 3}, slots_of(1, 6, 3200));
  EXPECT_TRUE(dram_row(summary()).at("utilization").is_null());
  EXPECT_EQ(count("channels_uncounted"), 1U);
}

TEST_F(DramLimit, DimmsReplaceTheLayoutOfARecordingAndNothingElse) {
  install({.sockets = 1, .boxes = 3}, {});
  const auto dimms = [&](int channels, const std::string& remark = {}) {
    return " --dimms " + state.write("dimms", remark + dmidecode_text(slots_of(1, channels, 3200)));
  };
  const std::string path = state.path() + "/run.bytelane";
  ASSERT_EQ(run("record --duration 1 -o " + path + dimms(6, "$ sudo dmidecode\n")).status, 0);
  const Json recorded = run("report --json " + path).last();
  const Json replaced = run("report --json " + path + dimms(3)).last();
  for (const char* code : {"channels_uncounted", "lines_passed_over"}) {
    EXPECT_EQ(findings_with(recorded, code).size(), 1U) << code;
    EXPECT_EQ(findings_with(replaced, code).size(), 0U) << code;
  }
  EXPECT_TRUE(dram_row(recorded).at("utilization").is_null());
  EXPECT_NEAR(number(dram_row(replaced)["utilization"]), 10 / 25.6, 1e-6);

  const std::string perf = state.write("perf", "$ perf stat\n1,,cycles,1000,100.00\n");
  EXPECT_EQ(
      findings_with(run("report --json " + perf + dimms(3)).last(), "lines_passed_over").size(),
      1U);
}

TEST_F(DramLimit, AHealthyOrIdleMachineHasNoFinding) {
  install({}, slots_of(2, 6, 3200));
  gigabytes = [](int socket, int box) { return 10 + socket + (0.5 * box); };
  EXPECT_EQ(summary()["findings"], Json::array());
  gigabytes = [](int socket, int box) { return socket + box == 0 ? 0.1 : 0.001; };
  EXPECT_EQ(summary()["findings"], Json::array());
  EXPECT_EQ(dram_row(summary())["status"], "IDLE");
}

TEST_F(DramLimit, UnevenChannelsAndSockets) {
  install({}, slots_of(2, 6, 3200));
  gigabytes = [](int socket, int box) { return socket == 1 && box == 3 ? 18 : 10; };
  EXPECT_EQ(findings_with(summary(), "channel_imbalance").at(0)["where"], "socket 1");
  gigabytes = [](int socket, int) { return socket == 1 ? 18 : 2; };
  EXPECT_EQ(findings_with(summary(), "socket_imbalance").at(0)["severity"], "warning");
  gigabytes = [](int socket, int) { return socket == 1 ? 18 : 8; };
  EXPECT_EQ(count("socket_imbalance"), 0U);
}

TEST_F(DramLimit, OneImpossibleIntervalOrALateImbalanceIsNotLostInTheMean) {
  gigabytes = [this](int, int box) {
    return box == 0 && kernel.time == std::chrono::seconds(3) ? 30 : 5;
  };
  const Json spiked = run("mem --json").last();
  EXPECT_EQ(findings_with(spiked, "counter_implausible").at(0)["start_seconds"], 3);
  EXPECT_TRUE(dram_row(spiked).at("utilization").is_null());
  EXPECT_EQ(findings_with(spiked, "channel_imbalance").size(), 0U);
  kernel.time = {};
  gigabytes = [this](int, int box) {
    return box == 0 && kernel.time >= std::chrono::seconds(55) ? 20 : 5;
  };
  EXPECT_EQ(findings_with(run("mem --json --duration 60").last(), "channel_imbalance")
                .at(0)["start_seconds"],
            55);
}

TEST_F(DramLimit, SaturationIsAnEpisode) {
  gigabytes = [this](int, int) {
    return kernel.time >= std::chrono::seconds(2) && kernel.time < std::chrono::seconds(5) ? 22 : 5;
  };
  const Json frame = run("mem --json").last();
  EXPECT_EQ(dram_row(frame)["status"], "OK");
  EXPECT_EQ(findings_with(frame, "dram_saturated").at(0)["start_seconds"], 2);
  EXPECT_EQ(findings_with(frame, "dram_saturated").at(0)["duration_seconds"], 3);
}

TEST_F(DramLimit, TheVerdictSaysForHowLongAndWhereDramWasAtItsLimit) {
  using std::chrono::seconds;
  gigabytes = [this](int, int) {
    return kernel.time >= seconds(20) && kernel.time < seconds(25) ? 22 : 7;
  };
  EXPECT_THAT(run("mem --duration 2h --interval 5 --by socket").out,
              HasSubstr("DRAM was at its limit for 5 s of 2 h: on average 27%"));
  install({}, slots_of(2, 6, 3200));
  gigabytes = [](int socket, int) { return socket == 1 ? 22 : 10; };
  EXPECT_THAT(run("mem").out, HasSubstr("at its limit on socket 1: on average"));
  // Seconds in which both are count once.
  kernel.time = {};
  gigabytes = [this](int socket, int) {
    return kernel.time >= seconds(socket) && kernel.time < seconds(3 + socket) ? 22 : 7;
  };
  EXPECT_THAT(run("mem").out, HasSubstr("at its limit for 4 s of 10 s"));
}

TEST_F(DramLimit, TheNearestPathIsAllOfDramUnlessOneSocketStandsOut) {
  install({}, slots_of(2, 6, 3200));
  const auto nearest = [&](const char* name) {
    const std::string recording = directory.path(name);
    EXPECT_EQ(run("record --duration 4 --interval 1 -o " + recording).status, 0);
    return run("report --json --summary " + recording).last()["bottleneck"]["name"];
  };
  load(22);
  EXPECT_EQ(nearest("even"), "DRAM");
  gigabytes = [](int socket, int) { return socket == 1 ? 22 : 10; };
  EXPECT_EQ(nearest("uneven"), "DRAM of socket 1");
}

TEST_F(DramLimit, EpisodesThatAreTooManyToListAreNotOneLongOne) {
  gigabytes = [this](int, int) { return kernel.time / std::chrono::seconds(1) % 2 == 0 ? 22 : 7; };
  const std::string page = directory.path("page.html");
  const std::string recording = directory.path("run");
  ASSERT_EQ(run("record --duration 240 --interval 1 -o " + recording).status, 0);
  const auto episodes =
      findings_with(run("report --json --summary " + recording).last(), "dram_saturated");
  EXPECT_THAT(text(episodes.at(99)["evidence"]),
              HasSubstr("in 21 more episodes that take 21.0 s in all"));
  run("report " + recording + " --html " + page);
  EXPECT_THAT(content_of(page), HasSubstr("at its limit for 2 min of 4 min"));
}

TEST_F(DramLimit, AChannelThatFallsSilentIsAWarningHoweverLate) {
  for (const auto& slots : {std::vector<Slot>{}, slots_of(1, 4, 3200)}) {
    for (const int second : {2, 19}) {
      install({.sockets = 1, .boxes = 4}, slots);
      kernel.time = {};
      gigabytes = [this, second](int, int box) {
        return box == 3 && kernel.time >= std::chrono::seconds(second) ? 0 : 15;
      };
      const Outcome outcome = run("mem --json --duration 20 --fail-on warning");
      EXPECT_EQ(outcome.status, 4);
      const Json finding = findings_with(outcome.last(), "channel_imbalance").at(0);
      EXPECT_THAT(text(finding["evidence"]), HasSubstr("uncore_imc_3 fell from 15.00 GB/s"));
      EXPECT_EQ(finding["start_seconds"], second);
    }
  }
}

TEST_F(DramLimit, AChannelThatFellSilentBeforeTheJudgedPartIsStillAWarning) {
  install({.sockets = 1, .boxes = 4}, {});
  gigabytes = [this](int, int box) {
    return box == 3 && kernel.time >= std::chrono::seconds(4) ? 0 : 15;
  };
  const auto expect_warning = [&](const std::string& command) {
    const Json summary = run(command).last();
    const Json finding = findings_with(summary, "channel_imbalance").at(0);
    EXPECT_EQ(finding["severity"], "warning");
    EXPECT_THAT(text(finding["evidence"]), HasSubstr("uncore_imc_3 fell from"));
    EXPECT_THAT(findings_with(summary, "channel_silent"), testing::IsEmpty());
  };
  expect_warning("stat --json -a --delay 6000 --duration 12");
  for (const char* interval : {"1", "0.05"}) {
    kernel.time = {};
    const std::string recording = directory.path(interval);
    run(fmt::format("record --duration 20 --interval {} -o {}", interval, recording));
    expect_warning("report --json --summary --start 10 " + recording);
  }
}

TEST_F(DramLimit, AChannelThatWakesAfterTheJudgedPartHasNotFallen) {
  install({.sockets = 1, .boxes = 4}, {});
  gigabytes = [this](int, int box) {
    return box == 3 && kernel.time < std::chrono::seconds(4) ? 0 : 15;
  };
  const std::string recording = directory.path("run");
  ASSERT_EQ(run("record --duration 8 --interval 1 -o " + recording).status, 0);
  EXPECT_EQ(run("report --summary --fail-on warning --end 4 " + recording).status, 0);
}

TEST_F(DramLimit, AJobThatEndsIsNoFallenChannel) {
  install({.sockets = 1}, {});
  gigabytes = [this](int, int box) {
    return kernel.time < std::chrono::seconds(3) ? 15 : 0.001 * box;
  };
  EXPECT_EQ(run("mem --fail-on warning").status, 0);
}

TEST_F(DramLimit, AChannelThatIsAlwaysSilentIsANoteUnlessTheDimmsExplainIt) {
  gigabytes = [](int, int box) { return box == 5 ? 0 : 15; };
  EXPECT_EQ(count("channel_imbalance"), 1U);
  EXPECT_EQ(count("channel_silent"), 0U);
  install({.sockets = 1}, {});
  const Json note = findings_with(summary(), "channel_silent").at(0);
  EXPECT_THAT(text(note["evidence"]), HasSubstr("uncore_imc_5 had no traffic"));
  EXPECT_EQ(run("mem --fail-on warning").status, 0);
  install({.sockets = 1}, slots_of(1, 5, 3200));
  EXPECT_EQ(count("channel_silent"), 0U);
}

TEST_F(DramLimit, PerfsMergedChannelsAreJudgedToo) {
  const auto report = [&](const auto& is_busy, const std::string& options) {
    std::string lines;
    for (int second = 1; second <= 10; ++second) {
      for (int box = 0; box < 8; ++box) {
        lines += fmt::format(
            "{0}.000000000,{1},,uncore_imc_{2}/cas_count_read/,1000000000,100.00\n"
            "{0}.000000000,0,,uncore_imc_{2}/cas_count_write/,1000000000,100.00\n",
            second, is_busy(second, box) ? 234'375'000 : 0, box);
      }
    }
    return run("report --json --fail-on warning " + directory.write("perf", lines) + options);
  };
  const auto two_of_eight = [](int, int box) { return box < 2; };
  const auto dimms = [&](int channels) {
    return " --dimms " + directory.write("dimms", dmidecode_text(slots_of(1, channels, 3200)));
  };
  EXPECT_EQ(report(two_of_eight, "").status, 0);
  EXPECT_EQ(findings_with(report(two_of_eight, "").last(), "channel_silent").size(), 1U);
  EXPECT_EQ(findings_with(report(two_of_eight, dimms(2)).last(), "channel_silent").size(), 0U);
  EXPECT_EQ(report(two_of_eight, dimms(4)).status, 4);
  EXPECT_EQ(report([](int second, int box) { return box < (second < 9 ? 4 : 3); }, "").status, 4);
}

TEST_F(DramLimit, RowsComeFromOneGroupAndLowerWhatIsAttainable) {
  load(14);
  const double columns = 14e9 / 64;
  running_share = 0.5;
  other_rates = {
      {0x0b01, columns / 4}, {0x0102, columns / 10}, {0x0010, 1e8}, {0x0080, 48e8}, {0, 1.6e9}};
  const Json row = dram_row(summary("--rows"), 0, "uncore_imc_0");
  EXPECT_NEAR(number(row["bytes_per_second"]), 14e9, 1e3);
  EXPECT_NEAR(number(row["row_hit_rate"]), 0.75, 1e-6);
  EXPECT_NEAR(number(row["row_empty_rate"]), 0.15, 1e-6);
  EXPECT_NEAR(number(row["read_queue_seconds"]), 30e-9, 1e-12);
  EXPECT_EQ(count("poor_row_locality", "--rows") + count("dram_saturated", "--rows"), 0U);
  other_rates[0x0b01] = 0.95 * columns;
  EXPECT_EQ(count("poor_row_locality", "--rows"), 1U);
  EXPECT_EQ(count("dram_saturated", "--rows"), 1U);
  other_rates[0x0b01] = 1.1 * columns;
  EXPECT_THAT(text(dram_row(summary("--rows"))["rows_unavailable"]), HasSubstr("unreliable"));
}

TEST_F(DramLimit, GroupsStandBesideTheTotalWithTheRest) {
  load(5);
  EXPECT_THAT(run("mem --by group").err, HasSubstr("resctrl is not mounted"));
  add_group("", 0);
  add_group("A/", 18e9);
  add_group("A/mon_groups/inner/", 4e9);
  add_group("B/", 9e9);
  const Json rows = summary("--by group")["dram"];
  EXPECT_EQ(rows[0]["bytes_per_second"], 30e9);
  EXPECT_EQ(row_with(rows, {{"group", "A"}})["bytes_per_second"], 18e9);
  EXPECT_EQ(row_with(rows, {{"group", "A/inner"}})["bytes_per_second"], 4e9);
  EXPECT_EQ(row_with(rows, {{"group", "unattributed"}})["bytes_per_second"], 3e9);
}

TEST_F(DramLimit, WithoutControllersResctrlAndThenAnEstimate) {
  install({.sockets = 1, .boxes = 0}, {});
  other_rates[0x412e] = 527e6 / 20;
  const Json estimate = dram_row(summary());
  EXPECT_NEAR(number(estimate["read_bytes_per_second"]), 33.7e9, 0.05e9);
  EXPECT_EQ(estimate["method"], "estimated");
  EXPECT_TRUE(estimate.at("write_bytes").is_null());
  EXPECT_TRUE(dram_row(summary("--peak 100")).at("utilization").is_null());

  const std::string file = "/sys/fs/resctrl/mon_data/mon_L3_00/mbm_total_bytes";
  kernel.files[file] = "1000\n";
  EXPECT_EQ(dram_row(summary())["bytes_per_second"], 0);
  EXPECT_TRUE(dram_row(summary()).at("read_bytes").is_null());
  kernel.files[file] = "Unavailable\n";
  EXPECT_TRUE(dram_row(summary()).at("bytes_per_second").is_null());
}

TEST_F(DramLimit, StatShowsTheLevelBeforeTheCommandOrPointsToWhere) {
  const Json frame = run("stat --json -- true").last();
  EXPECT_NEAR(number(dram_row(frame, 0)["baseline_bytes_per_second"]), 60e9, 1e4);
  EXPECT_EQ(dram_row(frame, 0)["scope"], "socket");
  EXPECT_EQ(findings_with(frame, "try_pressure").size(), 0U);
  install({.boxes = 0}, {});
  const auto hints = findings_with(run("stat --json -- true").last(), "try_pressure");
  ASSERT_EQ(hints.size(), 1U);
  EXPECT_THAT(hints[0]["advice"].get<std::string>(), HasSubstr("bytelane where -- COMMAND"));
}

}  // namespace
}  // namespace bytelane::test
