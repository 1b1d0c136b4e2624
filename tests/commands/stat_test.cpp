#include <linux/perf_event.h>

#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

using namespace std::chrono_literals;
using Stat = OnFakeKernel;

TEST_F(Stat, ByDefaultEveryLevelIsShownAndDramIsTheMachines) {
  kernel.rate_of = [](const PerfRequest& request) {
    if (request.code.type >= FakeKernel::first_uncore_type) {
      return Rate{counts_per_10_gigabytes / 8};
    }
    return Rate{request.code.config == PERF_COUNT_HW_INSTRUCTIONS ? 2e9 : 1e9};
  };
  const Json summary = run("stat --json -- true").last();
  for (const char* name : {"task-clock", "page-faults", "cycles", "L1-dcache-loads",
                           "L2_RQSTS.MISS", "LONGEST_LAT_CACHE.MISS"}) {
    EXPECT_GT(number(event_row(summary, name)["value"]), 0) << name;
    EXPECT_EQ(event_row(summary, name)["scope"], "command");
  }
  EXPECT_EQ(event_row(summary, "task-clock")["unit"], "seconds");
  EXPECT_EQ(event_row(summary, "instructions")["ratio"]["value"], 2);
  EXPECT_EQ(dram_row(summary)["bytes_per_second"], 30e9);
  EXPECT_EQ(dram_row(summary)["scope"], "machine");
  EXPECT_THAT(run("stat -- true").err,
              testing::AllOf(HasSubstr("IPC 2.00"), HasSubstr("DRAM (whole machine")));
}

TEST_F(Stat, AmdsCacheMissesAreNotPassedOffAsLastLevel) {
  kernel.files = x86_machine({.vendor = "AuthenticAMD", .family = 25, .model = 1, .boxes = 0});
  const Json summary = run("stat --json -- true").last();
  EXPECT_EQ(event_row(summary, "LLC misses").at("value"), nullptr);
  EXPECT_EQ(event_row(summary, "l2_cache_req_stat.ic_dc_miss_in_l2")["level"], "L2 cache");
}

TEST_F(Stat, CoreAndUncoreEventsMixAndEachKeepsItsScope) {
  kernel.rate_of = [](const auto&) { return Rate{counts_per_10_gigabytes}; };
  kernel.errno_of = [](const PerfRequest& request) {
    return request.code.exclude.idle ? EINVAL : 0;
  };
  const Json summary = run("stat --json -e cycles,uncore_imc/cas_count_read/ -- true").last();
  EXPECT_EQ(event_row(summary, "cycles")["scope"], "command");
  EXPECT_EQ(row_with(summary["events"], {{"scope", "machine"}, {"unit", "bytes"}})["value"], 120e9);
  const Json one_socket =
      run("stat --json -C 21,22 -e uncore_imc/cas_count_read/ --duration 1").last();
  EXPECT_EQ(row_with(one_socket["events"], {{"scope", "socket"}})["value"], 60e9);
}

TEST_F(Stat, AnEventInTwoGroupsIsNotAddedToItself) {
  kernel.files = x86_machine({.sockets = 1, .boxes = 1});
  kernel.rate_of = [](const auto&) { return Rate{counts_per_10_gigabytes, 0.5}; };
  const Json events =
      run("stat --json --duration 1 -e {cas_count_read,imc/r1/},{cas_count_read,imc/r2/}")
          .last()["events"];
  for (const std::size_t row : {0U, 2U}) {
    EXPECT_EQ(events.at(row)["value"], 10e9);
    EXPECT_EQ(events.at(row)["running_fraction"], 0.5);
  }
}

TEST_F(Stat, ARefusedGroupLeaderLeavesTheRestWorking) {
  kernel.errno_of = [](const PerfRequest& request) {
    return request.code.config == 6 ? ENOENT : 0;
  };
  const Outcome outcome = run("stat --json -e {bus-cycles,cycles,instructions} -- true");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(event_row(outcome.last(), "bus-cycles").at("value"), nullptr);
  EXPECT_EQ(event_row(outcome.last(), "instructions")["value"], 1e6);
}

TEST_F(Stat, AKernelThatCannotReadInheritedGroupsStillCounts) {
  kernel.errno_of = [](const PerfRequest& request) {
    return request.inherit && request.read_group ? EINVAL : 0;
  };
  const Json summary = run("stat --json -e {cycles,instructions} -- true").last();
  EXPECT_EQ(event_row(summary, "instructions")["value"], 1e6);
  EXPECT_THAT(summary["findings"], testing::IsEmpty());
  EXPECT_EQ(kernel.events.front().members.size(), 2U);
}

TEST_F(Stat, AShareFromDifferentTimeSlicesIsNotBelievedAboveOne) {
  double misses = 1100;
  kernel.rate_of = [&](const PerfRequest& request) {
    return Rate{request.code.config == PERF_COUNT_HW_CACHE_MISSES ? misses : 1000, 0.5};
  };
  const auto miss_rate = [&](const std::string& events) {
    return event_row(run("stat --json -e " + events + " -- true").last(), "cache-misses")["ratio"];
  };
  EXPECT_EQ(miss_rate("cache-misses,cache-references").at("value"), nullptr);
  misses = 250;
  EXPECT_EQ(miss_rate("cache-misses,cache-references")["method"], "estimated");
  EXPECT_EQ(miss_rate("{cache-misses,cache-references}")["method"], "scaled");
  EXPECT_EQ(miss_rate("{cache-misses,cache-references}")["value"], 0.25);
}

TEST_F(Stat, WithoutKernelModeTheLossIsLabelledAndSwitchesAreNotZero) {
  become_ordinary_user(kernel.files, 2);
  kernel.errno_of = [](const PerfRequest& request) {
    return request.code.exclude.kernel ? 0 : EACCES;
  };
  const Json summary =
      run("stat --json -e cycles,task-clock,context-switches,cycles:k -- true").last();
  EXPECT_EQ(event_row(summary, "cycles")["mode"], "user");
  EXPECT_EQ(event_row(summary, "task-clock")["mode"], "all");
  EXPECT_EQ(event_row(summary, "context-switches").at("value"), nullptr);
  EXPECT_THAT(text(event_row(summary, "cycles:k")["unavailable"]), HasSubstr("needs 1 or less"));
  EXPECT_EQ(row_with(summary["findings"], {{"code", "user_space_only"}})["where"], "cycles");
}

TEST_F(Stat, WithNoPmuPermissionsAreNotBlamed) {
  kernel.files = x86_machine({.boxes = 0, .has_core_pmu = false, .is_guest = true});
  become_ordinary_user(kernel.files, 3);
  kernel.errno_of = [](const auto&) { return EACCES; };
  const Outcome outcome = run("stat -a -e cycles");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("no PMU"), Not(HasSubstr("paranoid"))));
}

TEST_F(Stat, WithoutPerfEventsTheTableStillHasTheCpuTime) {
  EXPECT_THAT(run("stat -- true").err, Not(HasSubstr("user and system")));
  become_ordinary_user(kernel.files, 3);
  kernel.errno_of = [](const auto&) { return EACCES; };
  EXPECT_THAT(run("stat -- true").err,
              testing::ContainsRegex("CPU time\n +user and system +[0-9]"));
}

TEST_F(Stat, AnInvalidEventIsNotBlamedOnASecurityModule) {
  add_pmu(kernel.files, "msr", 9, {});
  become_ordinary_user(kernel.files, 2);
  kernel.errno_of = [](const PerfRequest& request) {
    return request.code.exclude.kernel ? EINVAL : EACCES;
  };
  const Json summary =
      run("stat --json -e node-loads,msr/config=0/,sched:sched_switch,cs:u -- true").last();
  const auto reason = [&](const char* name) {
    return text(event_row(summary, name)["unavailable"]);
  };
  EXPECT_THAT(reason("node-loads"), HasSubstr("Invalid argument"));
  EXPECT_THAT(reason("msr/config=0/"), HasSubstr("needs 1 or less"));
  EXPECT_THAT(reason("sched:sched_switch"), HasSubstr("not readable"));
  EXPECT_THAT(reason("cs:u"), HasSubstr("only in the kernel"));
}

TEST_F(Stat, ACpuThatGoesOfflineMakesItsIntervalPartial) {
  kernel.rate_of = [](const PerfRequest& request) {
    return Rate{.per_second = 1e6, .enabled_share = request.cpu == 1 ? 0.4 : 1};
  };
  EXPECT_EQ(event_row(run("stat --json -C 0,1 -e cycles --duration 1").last(), "cycles")["partial"],
            true);
}

struct HybridCase {
  Files files;
  std::string big;
  std::string little;
};

bool is_little(const PerfRequest& request) {
  return request.code.type == 8 || request.code.config >> 32U == 10;
}

std::vector<HybridCase> hybrids() {
  return {{alder_lake(), "cpu_core", "cpu_atom"},
          {big_little(), "armv8_cortex_a76", "armv8_cortex_a55"}};
}

TEST_F(Stat, KindsOfCoreAreSummedNotScaled) {
  kernel.rate_of = [](const PerfRequest& request) {
    return is_little(request) ? Rate{4e8, 0.25} : Rate{12e8, 0.75};
  };
  for (const auto& hybrid : hybrids()) {
    kernel.files = hybrid.files;
    const Json row = event_row(run("stat --json -e instructions -- true").last(), "instructions");
    EXPECT_EQ(row["value"], 1e9);
    EXPECT_EQ(row["method"], "counted");
    EXPECT_EQ(row_with(row["parts"], {{"pmu", hybrid.big}})["value"], 9e8);
  }
}

TEST_F(Stat, ACommandOnLittleCoresAloneIsCounted) {
  kernel.rate_of = [](const PerfRequest& request) {
    return Rate{1e9, is_little(request) ? 1.0 : 0.0};
  };
  for (const auto& hybrid : hybrids()) {
    kernel.files = hybrid.files;
    const Json row = event_row(run("stat --json -e instructions -- true").last(), "instructions");
    EXPECT_EQ(row["value"], 1e9);
    EXPECT_FALSE(row.contains("partial"));
    EXPECT_EQ(row_with(row["parts"], {{"pmu", hybrid.little}})["value"], 1e9);
  }
}

TEST_F(Stat, MultiplexingOnHybridCoresIsScaledOnlyWhereAllKindsAreCounted) {
  kernel.files = alder_lake();
  kernel.rate_of = [](const auto&) { return Rate{1e9, 0.25}; };
  const Json summary = run("stat --json -e instructions,cpu_core/instructions/ -- true").last();
  EXPECT_EQ(event_row(summary, "instructions")["value"], 1e9);
  EXPECT_EQ(event_row(summary, "instructions")["running_fraction"], 0.5);
  EXPECT_EQ(event_row(summary, "cpu_core/instructions/")["value"], 0.25e9);
  EXPECT_EQ(row_with(summary["findings"], {{"code", "not_scaled"}})["where"],
            "cpu_core/instructions/");
}

TEST_F(Stat, AnEventOfTheBigCoresIsWholeIfTheCommandStaysOnThem) {
  kernel.files = alder_lake();
  EXPECT_FALSE(event_row(run("stat --json -- true").last(), "L2_RQSTS.MISS").contains("partial"));
  kernel.rate_of = [](const auto&) { return Rate{1e9, 0.5}; };
  EXPECT_EQ(event_row(run("stat --json -- true").last(), "L2_RQSTS.MISS")["partial"], true);
}

TEST_F(Stat, EachCpuIsCountedOnItsOwnKindsPmu) {
  kernel.files = alder_lake();
  const Json counters = counters_for("-a -e instructions");
  EXPECT_EQ(counters.size(), 24U);
  EXPECT_EQ(row_with(counters, {{"cpu", 15}})["config"], "0x400000001");
  EXPECT_EQ(row_with(counters, {{"cpu", 16}})["config"], "0xa00000001");
  EXPECT_EQ(event_row(run("stat --json -a --duration 1").last(), "L2_RQSTS.MISS")["partial"], true);
}

TEST_F(Stat, LateWakeUpsDoNotMakeTicksDrift) {
  kernel.lateness = 3ms;
  const auto frames = run("stat --json -C 0 -e cycles -I 10 --duration 10").lines();
  ASSERT_EQ(frames.size(), 1001U);
  EXPECT_DOUBLE_EQ(number(frames[999]["time_seconds"]), 10.003);
  EXPECT_EQ(event_row(frames[1000], "cycles")["value"], 10.003e6);
}

TEST_F(Stat, MissedTicksAreSkipped) {
  kernel.lateness = 25ms;
  const auto frames = run("stat --json -C 0 -e cycles -I 10 --duration 0.09").lines();
  ASSERT_EQ(frames.size(), 4U);
  EXPECT_DOUBLE_EQ(number(frames[1]["time_seconds"]), 0.065);
}

TEST_F(Stat, AnInterruptStillPrintsTheLastIntervalAndTheSummary) {
  kernel.interrupt_at = 2500ms;
  const Outcome outcome = run("stat --json -C 0 -e cycles --interval 1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.lines().at(2)["seconds"], 0.5);
  EXPECT_EQ(outcome.last()["type"], "summary");
  EXPECT_EQ(event_row(outcome.last(), "cycles")["value"], 2.5e6);
}

TEST_F(Stat, RepeatsGiveTheMeanAndTheSpread) {
  kernel.rate_of = [&](const auto&) {
    return Rate{100.0 * static_cast<double>(kernel.events.size())};
  };
  const Json summary = run("stat --json -r 5 -e cycles -- true").last();
  EXPECT_EQ(summary["runs"], 5);
  EXPECT_EQ(event_row(summary, "cycles")["value"], 300);
  EXPECT_DOUBLE_EQ(number(event_row(summary, "cycles")["spread"]), 200.0 / 300);
}

TEST_F(Stat, AThreadThatStartsWhileAttachingIsCountedOnce) {
  kernel.files["/proc/70/status"] = "State:\tS\n";
  kernel.files["/proc/70/task/70/status"] = kernel.files["/proc/70/task/71/status"] = "";
  kernel.errno_of = [&](const PerfRequest& request) {
    kernel.files["/proc/70/task/72/status"] = "";
    return request.thread == 71 ? ESRCH : 0;
  };
  EXPECT_EQ(event_row(run("stat --json -p 70 -e cycles --duration 1").last(), "cycles")["value"],
            2e6);
}

TEST_F(Stat, ACgroupsLimitIsSeenWhereEachControllerHasItsOwnHierarchy) {
  const std::string memory = "/sys/fs/cgroup/memory/jobs/";
  kernel.files["/proc/self/mounts"] = "cgroup /sys/fs/cgroup/perf_event cgroup rw,perf_event 0 0\n";
  kernel.files["/proc/self/cgroup"] = "5:perf_event:/\n4:memory:/\n";
  for (const std::string name : {"db", "perf_only"})
    kernel.files["/sys/fs/cgroup/perf_event/jobs/" + name + "/cgroup.procs"] = "";
  kernel.files[memory + "db/memory.limit_in_bytes"] = "9223372036854771712\n";
  kernel.files[memory + "memory.limit_in_bytes"] = "67108864\n";
  kernel.on_file_read = [&](const std::string&) {
    kernel.files[memory + "memory.failcnt"] = std::to_string(kernel.time / 1s);
  };
  const auto findings_of = [&](const std::string& cgroup) {
    return findings_with(run("stat --json --duration 3 -G " + cgroup).last(), "cgroup_at_limit");
  };
  for (const char* cgroup : {"jobs/db", "/sys/fs/cgroup/perf_event/jobs/db", "/jobs"}) {
    const Json finding = findings_of(cgroup).at(0);
    EXPECT_EQ(finding["where"], "cgroup /jobs");
    EXPECT_THAT(text(finding["evidence"]), HasSubstr("limit of 64 MiB 3 times"));
  }
  EXPECT_THAT(findings_of("jobs/perf_only"), testing::IsEmpty());
}

TEST_F(Stat, AContainerAtItsLimitIsNotChargedWithTheHostsStalls) {
  kernel.files["/proc/self/cgroup"] = "4:memory:/docker/f00d\n";
  kernel.files["/sys/fs/cgroup/memory/memory.limit_in_bytes"] = "67108864\n";
  int file_reads = 0;
  kernel.on_file_read = [&](const std::string&) {
    kernel.files["/sys/fs/cgroup/memory/memory.failcnt"] = std::to_string(++file_reads);
    kernel.files["/proc/pressure/memory"] =
        fmt::format("some avg10=1.50 avg60=0.30 avg300=0.06 total={}000000\n", file_reads);
  };
  const Json finding = findings_with(run("stat --json -- true").last(), "cgroup_at_limit").at(0);
  EXPECT_EQ(finding["severity"], "note");
  EXPECT_THAT(text(finding["evidence"]), testing::EndsWith(" times"));
}

TEST_F(Stat, BadUsageIsNamed) {
  kernel.files["/proc/self/mounts"] = "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"stat -C 40", "CPU 40 is not online: this machine has 0-39"},
      {"stat -p 12345", "there is no process 12345"},
      {"stat -G nowhere", "no cgroup 'nowhere'"},
      {"stat -p 1 -a", "--pid cannot be combined with --all-cpus"},
      {"stat -r 3", "--repeat needs a command"},
      {"stat -I 0", "a whole number from 1 up"},
      {"stat --interval soon", "a time such as 0.5"},
      {"stat --intervall 1", "did you mean '--interval'?"},
      {"stat -e", "--event"},
      {"stat --", "no command follows"},
      {"stat --json --format csv", "cannot be combined"},
      {"stat --sysroot /nowhere --dry-run", "neither a sys nor a proc"},
      {"doctor now", "doctor does not take 'now'"},
      {"stats", "did you mean 'stat'?"},
  };
  for (const auto& [command_line, message] : cases) {
    const Outcome outcome = run(command_line);
    EXPECT_EQ(outcome.status, 2) << command_line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Stat, UsersTextStaysText) {
  const std::string csv =
      run("stat --format csv -C 0 --duration 1 -e cpu/r1,name==SUM(A1)/,cpu/event=1,umask=2/").out;
  EXPECT_THAT(csv, HasSubstr("summary,,1.0,events,'=SUM(A1),1000000,count"));
  EXPECT_THAT(csv, HasSubstr(",\"cpu/event=1,umask=2/\",1000000,"));
  EXPECT_THAT(run("stat -e cpu/r1,name=\x1b[2J/ -- true \x1b[2J").err, Not(HasSubstr("\x1b")));
  EXPECT_EQ(run("stat --json -e cpu/r1,name=a\"\xff/ -- true").last()["events"][0]["name"],
            "a\"\ufffd");
}

}  // namespace
}  // namespace bytelane::test
