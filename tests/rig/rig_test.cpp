#include <fmt/format.h>

#include <array>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "rig/emulated_imc/rates.h"
#include "rig/rig.hpp"
#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

constexpr unsigned cas_read = 0x0304;
constexpr unsigned cas_write = 0x0c04;

struct Channel {
  unsigned socket;
  unsigned box;

  [[nodiscard]] std::string name() const { return fmt::format("uncore_imc_{}", box); }
  [[nodiscard]] double bytes_per_second(unsigned config) const {
    return 64e3 * emulated_counts_per_ms(socket, box, config);
  }
};

constexpr auto channels =
    std::to_array<Channel>({{0, 0}, {0, 1}, {0, 4}, {0, 5}, {1, 0}, {1, 1}, {1, 4}, {1, 5}});

double all_channels(unsigned config, std::optional<unsigned> socket = {}) {
  double sum = 0;
  for (const auto& channel : channels) {
    if (socket.value_or(channel.socket) == channel.socket) sum += channel.bytes_per_second(config);
  }
  return sum;
}

void expect_rates(const Json& row, const Channel& channel, unsigned read, unsigned write,
                  double tolerance) {
  for (const auto& [field, config] :
       {std::pair{"read_bytes_per_second", read}, {"write_bytes_per_second", write}}) {
    const double programmed = channel.bytes_per_second(config);
    EXPECT_NEAR(number(row[field]), programmed, tolerance * programmed) << row;
  }
}

double per_second(const Json& summary, const std::string& event) {
  return number(event_row(summary, event)["value"]) / number(summary["seconds"]);
}

TEST_F(Rig, EveryChannelIsWithinHalfAPercentInEveryInterval) {
  const auto frames = capture("channels").lines();
  ASSERT_GE(frames.size(), 2U);
  for (const auto& frame : frames) {
    for (const auto& channel : channels) {
      expect_rates(dram_row(frame, channel.socket, channel.name()), channel, cas_read, cas_write,
                   0.005);
    }
    EXPECT_NEAR(number(dram_row(frame)["read_bytes_per_second"]), all_channels(cas_read),
                0.005 * all_channels(cas_read));
  }
  EXPECT_EQ(dram_row(frames.back(), 1, "uncore_imc_5")["status"], "IDLE");
  EXPECT_THAT(capture("channels_table").err,
              testing::ContainsRegex("uncore_imc_5 +0.00 +0.00 +0.00  no traffic"));
}

TEST_F(Rig, GraniteRapidsCountsBothSubChannelsWhateverTheAliasesSay) {
  double read = 0;
  double write = 0;
  for (unsigned at = 0; at < 16; ++at) {
    for (const unsigned event : {5U, 6U}) {
      read += 64e3 * granite_rapids_counts_per_ms(at / 8, at % 8, 0xcf00 | event);
      write += 64e3 * granite_rapids_counts_per_ms(at / 8, at % 8, 0xf000 | event);
    }
  }
  const Json total = dram_row(capture("granite_rapids").last());
  EXPECT_NEAR(number(total["read_bytes_per_second"]), read, 0.005 * read);
  EXPECT_NEAR(number(total["write_bytes_per_second"]), write, 0.005 * write);
}

TEST_F(Rig, Zen4ControllersBelongToOneSocketEach) {
  const Json summary = capture("zen_4").last();
  for (const unsigned socket : {0U, 1U}) {
    double read = 0;
    for (unsigned box = socket; box < 8; box += 2)
      read += 64e3 * zen_4_counts_per_ms(socket, box, 0x10a);
    const Json row = dram_row(summary, socket);
    EXPECT_NEAR(number(row["read_bytes_per_second"]), read, 0.005 * read);
    EXPECT_NEAR(number(row["write_bytes_per_second"]), read / 3, 0.005 * read / 3);
    EXPECT_NEAR(number(row["row_hit_rate"]), 0.75, 0.005);
  }
}

TEST_F(Rig, EveryChannelIsWithinHalfAPercentOfPerf) {
  const Json summary = capture("channels").last();
  const std::string csv = capture("perf_channels").err;
  int compared = 0;
  for (const auto line : split(trim(csv), '\n')) {
    const auto fields = split(line, ',');  // S0,1,COUNT,,uncore_imc_0.read,RUNNING_NS,...
    const auto event = split(fields.at(4), '.');
    const double perfs =
        64e9 * parse_double(fields.at(2)).value() / parse_double(fields.at(5)).value();
    const Json row = dram_row(summary, parse_int(fields[0].substr(1)).value(), event[0]);
    EXPECT_NEAR(number(row[fmt::format("{}_bytes_per_second", event.at(1))]), perfs, 0.005 * perfs)
        << line;
    ++compared;
  }
  EXPECT_EQ(compared, 16);
}

TEST_F(Rig, MultiplexedRanksAreWithinThreePercent) {
  const Json summary = capture("ranks").last();
  for (const auto& channel : channels) {
    for (unsigned rank = 0; rank < 8; ++rank) {
      const Json row = dram_row(summary, channel.socket, channel.name(), rank);
      expect_rates(row, channel, 0x10b0 + rank, 0x10b8 + rank, 0.03);
      EXPECT_EQ(row["method"], "scaled");
      EXPECT_NEAR(number(row["running_fraction"]), 0.25, 0.1);
    }
  }
}

TEST_F(Rig, TwoRanksFitTheCounters) {
  const Json summary = capture("two_ranks").last();
  for (const auto& channel : channels) {
    const Json row = dram_row(summary, channel.socket, channel.name(), 4);
    expect_rates(row, channel, 0x10b4, 0x10bc, 0.005);
    EXPECT_EQ(row["method"], "counted");
  }
}

TEST_F(Rig, BanksSplitTheirRank) {
  const Json summary = capture("banks").last();
  for (const auto& channel : channels) {
    for (unsigned bank = 0; bank < 16; ++bank) {
      expect_rates(dram_row(summary, channel.socket, channel.name(), 4, bank), channel,
                   (bank << 8U) | 0xb4U, (bank << 8U) | 0xbcU, 0.03);
    }
  }
}

TEST_F(Rig, TheRankEventOpensWithPerfsCodeAndTheTypeFromSysfs) {
  EXPECT_THAT(capture("perf_encoding").err, testing::ContainsRegex("config +0x10b0"));
  for (const auto& channel : channels) {
    const Json counter = row_with(capture("plan").last()["counters"],
                                  {{"pmu", channel.name()}, {"cpu", channel.socket}});
    EXPECT_EQ(counter["config"], "0x10b0");
    EXPECT_THAT(capture("types").out,
                HasSubstr(fmt::format("{}/type:{}\n", channel.name(), counter["type"].dump())));
    EXPECT_EQ(row_with(capture("list").last()["events"], {{"pmu", channel.name()}})["available"],
              true);
  }
}

TEST_F(Rig, SoftwareUncoreAndRefusedEventsMix) {
  const Json summary = capture("mixed").last();
  EXPECT_GT(number(event_row(summary, "task-clock")["value"]), 0);
  EXPECT_THAT(text(event_row(summary, "cycles")["unavailable"]), HasSubstr("no PMU"));
  EXPECT_THAT(text(event_row(summary, "uncore_imc_0/r304/:u")["unavailable"]),
              HasSubstr("modifier"));
  // Against wall time, which under emulation is only roughly the counters' window.
  EXPECT_NEAR(per_second(summary, "uncore_imc/cas_count_read/") / all_channels(cas_read), 1, 0.05);
  EXPECT_NEAR(64 * per_second(summary, "UNC_M_RD_CAS_RANK0.ALLBANKS") / all_channels(0x10b0), 1,
              0.05);
  EXPECT_NEAR(per_second(capture("one_socket").last(), "uncore_imc/cas_count_read/") /
                  all_channels(cas_read, 1),
              1, 0.05);
}

TEST_F(Rig, TheSoftwareEventsOfACpuAllCountInOneGroup) {
  const Json summary = capture("all_cpus").last();
  EXPECT_NEAR(number(event_row(summary, "page-faults")["value"]), 5200, 200);
  for (const char* clock : {"cpu-clock", "task-clock"})
    EXPECT_NEAR(per_second(summary, clock), 2, 0.3);
}

TEST_F(Rig, AGroupThatIsTooLargeIsSplit) {
  const Json summary = capture("large_group").last();
  const double both_sockets =
      Channel{0, 0}.bytes_per_second(0x10b8) + Channel{1, 0}.bytes_per_second(0x10b8);
  EXPECT_NEAR(64 * per_second(summary, "uncore_imc_0/r10b8/") / both_sockets, 1, 0.05);
  EXPECT_EQ(row_with(summary["findings"], {{"code", "group_split"}})["where"],
            "uncore_imc_0/r10b8/");
}

TEST_F(Rig, TheDescriptorLimitIsRaisedForUsAlone) {
  EXPECT_EQ(capture("few_descriptors").out, "32\n");
  EXPECT_THAT(capture("few_descriptors").err,
              testing::AllOf(HasSubstr("summary"), Not(HasSubstr("descriptor"))));
  EXPECT_THAT(text(dram_row(capture("too_few_descriptors").last())["partial_reason"]),
              HasSubstr("limit of 32"));
}

TEST_F(Rig, CgroupsAndTracepointsCount) {
  EXPECT_THAT(capture("dormant_cgroup").err, HasSubstr("echo +pids"));
  EXPECT_NEAR(number(event_row(capture("cgroup").last(), "page-faults")["value"]), 5000, 300);
  EXPECT_EQ(event_row(capture("other_cgroup").last(), "page-faults")["value"], 0);
  EXPECT_EQ(event_row(capture("tracepoint").last(), "sched:sched_process_exec")["value"], 3);
}

TEST_F(Rig, CountersThatRunOnTimeNeverPassTheSelftest) {
  const Json checks = capture("selftest").last()["checks"];
  EXPECT_EQ(row_with(checks, {{"name", "page_faults"}})["verdict"], "PASS");
  for (const char* name : {"dram_channels", "dram_ranks"}) {
    const Json check = row_with(checks, {{"name", name}});
    EXPECT_THAT(text(check["verdict"]), testing::AnyOf("FAIL", "too noisy to tell"));
    EXPECT_EQ(check["running_fraction"], 1);
  }
}

TEST_F(Rig, BandwidthHasANodeMatrixAndCountedBytes) {
  const Json result = capture("bandwidth").last();
  for (const int from : {0, 1}) {
    for (const int to : {0, 1}) {
      EXPECT_GT(number(row_with(result["nodes"],
                                {{"cpu_node", from}, {"memory_node", to}})["bytes_per_second"]),
                0);
    }
  }
  // The window is somewhat longer than the samples, but leaves out the search, which is longer
  // still.
  const double programmed = all_channels(cas_read) + all_channels(cas_write);
  EXPECT_THAT(number(result["results"].at(0)["counted_bytes_per_second"]) / programmed,
              testing::AllOf(testing::Gt(0.99), testing::Lt(3.0)));
}

TEST_F(Rig, ASizeOverTheCgroupsLimitIsRefused) {
  EXPECT_EQ(capture("over_cgroup_limit").status, 2);
  EXPECT_THAT(capture("over_cgroup_limit").err, HasSubstr("cgroup's memory limit"));
}

TEST_F(Rig, AnEmulatorShowsNoRefresh) {
  EXPECT_EQ(capture("refresh").last().at("period_seconds"), nullptr);
}

TEST_F(Rig, DoctorSeesTheControllersAppear) {
  EXPECT_EQ(source_row(capture("doctor_before_module").last(), "memory_controllers")["available"],
            false);
  EXPECT_EQ(source_row(capture("doctor").last(), "memory_controllers")["available"], true);
  EXPECT_THAT(text(source_row(capture("doctor").last(), "core_counters")["cause"]),
              HasSubstr("no PMU"));
}

TEST_F(Rig, AnOrdinaryUserGetsAdviceThatWorks) {
  for (const auto& [level, capability] : {std::pair{"3", "CAP_SYS_ADMIN"}, {"2", "CAP_PERFMON"}}) {
    const Json source =
        source_row(capture(std::string("nobody_doctor_") + level).last(), "memory_controllers");
    EXPECT_THAT(
        text(source["cause"]),
        testing::AllOf(HasSubstr(std::string("paranoid is ") + level), HasSubstr(capability)));
    EXPECT_THAT(text(source["fix"]), HasSubstr("sysctl kernel.perf_event_paranoid=0"));
    const Outcome mem = capture(std::string("nobody_mem_") + level);
    EXPECT_EQ(mem.status, 3);
    EXPECT_EQ(dram_row(mem.last())["unavailable"], source["cause"]);
  }
  EXPECT_EQ(dram_row(capture("nobody_mem_0").last())["status"], "OK");
  EXPECT_THAT(capture("nobody_other_process").err, HasSubstr("another user"));
}

TEST_F(Rig, ASetuidCommandIsNotCountedAsIdle) {
  const Json finding = row_with(capture("nobody_setuid").last()["findings"], {{"where", "faults"}});
  EXPECT_THAT(text(finding["evidence"]), HasSubstr("gains privileges"));
}

TEST_F(Rig, AnOrdinaryUserGetsWhatTheLevelAllows) {
  EXPECT_EQ(event_row(capture("nobody_stat_3").last(), "faults").at("value"), nullptr);
  EXPECT_EQ(event_row(capture("nobody_stat_2").last(), "faults")["mode"], "user");
  EXPECT_EQ(event_row(capture("nobody_stat_2").last(), "cs").at("value"), nullptr);
  EXPECT_EQ(event_row(capture("nobody_stat_0").last(), "faults")["mode"], "all");
}

}  // namespace
}  // namespace bytelane::test
