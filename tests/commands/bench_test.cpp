#include <fmt/format.h>

#include "support/outcome.hpp"
#include "support/probes.hpp"
#include "system/affinity.hpp"
#include "system/line_flush.hpp"
#include "system/topology.hpp"

namespace bytelane::test {
namespace {

using namespace std::chrono_literals;

// Real loads on real CPUs, on a machine that claims tiny caches so that small sizes count as DRAM.
// Nothing here depends on how fast they run.
class BenchCommands : public OnFakeKernel {
 public:
  BenchCommands() {
    kernel.files = x86_machine({.cpus_per_socket = 1024, .boxes = 1});
    kernel.files["/proc/meminfo"] = "MemAvailable: 8192 kB\n";
    for (const int cpu : allowed_cpus()) {
      add_cache(cpu, 0, 1, "Data", "16K", std::to_string(cpu));
      add_cache(cpu, 1, 1, "Instruction", "32K", std::to_string(cpu));
      add_cache(cpu, 2, 2, "Unified", "128K", "0-2047");
    }
  }
  void add_cache(int cpu, int index, int level, const char* type, const char* size,
                 const std::string& shared_by) {
    const auto folder = fmt::format("/sys/devices/system/cpu/cpu{}/cache/index{}/", cpu, index);
    kernel.files[folder + "level"] = std::to_string(level);
    kernel.files[folder + "type"] = type;
    kernel.files[folder + "size"] = size;
    kernel.files[folder + "shared_cpu_list"] = shared_by;
  }
  void make_siblings(const std::vector<int>& cpus) {
    for (const int cpu : cpus) {
      kernel
          .files[fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)] =
          format_number_list(cpus);
    }
  }
};

TEST_F(BenchCommands, SharedCachesCountOnceAndCoresComeBeforeTheirSiblings) {
  make_siblings({0, 1});
  make_siblings({2, 3});
  for (const int cpu : {0, 1}) add_cache(cpu, 2, 2, "Unified", "128K", "0-2047");
  for (const int cpu : {0, 1}) add_cache(cpu, 0, 1, "Data", "16K", std::to_string(cpu));
  EXPECT_EQ(total_cache_bytes(Machine(kernel), {0, 1}), (16U + 16 + 128) << 10U);
  EXPECT_THAT(cores_first(Machine(kernel), {0, 1, 2, 3}), testing::ElementsAre(0, 2, 1, 3));
  kernel.files["/sys/devices/system/cpu/cpu2/cpufreq/cpuinfo_max_freq"] = "3000000";
  EXPECT_THAT(cores_first(Machine(kernel), {0, 1, 2, 3}), testing::ElementsAre(2, 0, 3, 1));
  kernel.files["/proc/stat"] =
      "cpu 0 0 0 0 0 0 0 900\ncpu0 0 0 0 0 0 0 0 200 0\ncpu1 0 0 0 0 0 0 0 700 0\n";
  EXPECT_DOUBLE_EQ(stolen_seconds(Machine(kernel), {1}), 7);
}

TEST_F(BenchCommands, ACopyShowsProgramBusAndCountedBytes) {
  kernel.step_per_clock_read = 1ms;
  const Json result =
      run("bench bandwidth --json --kernel copy --stores ordinary --threads 1 --size 2MB").last();
  const Json row =
      row_with(result["results"], {{"kernel", "copy"}, {"threads", 1}, {"size_bytes", 2'000'000}});
  EXPECT_DOUBLE_EQ(number(row["bus_bytes_per_second"]) / number(row["bytes_per_second"]), 1.5);
  EXPECT_GT(number(row["counted_bytes_per_second"]), 0);
  EXPECT_GE(number(row["spread"]), 0);
  EXPECT_THAT(text(row["variant"]), HasSubstr("ordinary"));
  EXPECT_THAT(
      run("bench --kernel copy --threads 1").out,
      testing::AllOf(HasSubstr("'bus' is modelled"), HasSubstr("counted"), HasSubstr("uge pages")));
}

TEST_F(BenchCommands, ASizeThatFitsInCacheGetsAWarningAndNoBusFigure) {
  const Json result = run("bench --json --kernel read --threads 1 --size 64K").last();
  EXPECT_EQ(result["results"].at(0).at("bus_bytes_per_second"), nullptr);
  EXPECT_THAT(text(row_with(result["findings"], {{"code", "fits_in_cache"}})["advice"]),
              HasSubstr("576 KiB"));
  EXPECT_THAT(run("bench latency --format csv --size 4K").err, HasSubstr("does not measure DRAM"));
}

TEST_F(BenchCommands, ACpusetIsUsedWholeButNotSavedAsTheMachine) {
  const Outcome outcome = run("bench --json --kernel read --save");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.last()["results"].at(0)["threads"], probe::cpus().size());
  EXPECT_THAT(text(row_with(outcome.last()["findings"], {{"code", "not_saved"}})["evidence"]),
              HasSubstr("only a part"));
}

TEST_F(BenchCommands, TheLatencyCurveRunsFromFourKibibytesPastTheMarkedCaches) {
  const Json result = run("bench latency --json --size 1M").last();
  EXPECT_EQ(result["results"].front()["size_bytes"], 4096);
  EXPECT_EQ(row_with(result["results"], {{"size_bytes", 16384}})["level"], "L1");
  EXPECT_EQ(row_with(result["results"], {{"size_bytes", 24576}})["level"], "L2");
  EXPECT_EQ(row_with(result["levels"], {{"level", "DRAM"}})["size_bytes"], 1U << 20U);
  EXPECT_THAT(run("bench latency --size 256K").out,
              testing::AllOf(HasSubstr("L2 (128 KiB)"), HasSubstr("does not measure DRAM")));
}

TEST_F(BenchCommands, AnInterruptPrintsWhatIsDone) {
  kernel.step_per_clock_read = 1ms;
  kernel.interrupt_at = 100ms;
  const Outcome outcome = run("bench latency --json --size 4M");
  EXPECT_EQ(outcome.status, 130);
  EXPECT_EQ(outcome.last()["interrupted"], true);
  EXPECT_THAT(outcome.last()["results"].size(), testing::AllOf(testing::Gt(0U), testing::Lt(10U)));
}

TEST_F(BenchCommands, LoadRisesFromNoneToFull) {
  if (probe::cpus().size() < 2) GTEST_SKIP() << "needs two CPUs";
  const Json points = run("bench loaded --json --threads 2").last()["results"];
  ASSERT_EQ(points.size(), 8U);
  // With no load, the chase's own lines are all the traffic.
  EXPECT_NEAR(number(points[0]["bytes_per_second"]) * number(points[0]["nanoseconds"]) / 1e9, 64,
              1);
  EXPECT_EQ(points[7]["load"], 1);
}

TEST_F(BenchCommands, AStrideUsesAnEighthOfItsLines) {
  const Json points = run("bench stride --json --size 1M").last()["results"];
  const auto waste = [&](const Json& fields) {
    const Json point = row_with(points, fields);
    return number(point["bus_bytes_per_second"]) / number(point["bytes_per_second"]);
  };
  EXPECT_EQ(waste({{"pattern", "sequential"}}), 1);
  EXPECT_EQ(waste({{"stride_bytes", 4096}}), 8);
  EXPECT_EQ(waste({{"pattern", "random"}}), 8);
}

TEST_F(BenchCommands, AlignmentCoversFourPlacements) {
  const Json points = run("bench align --json").last()["results"];
  EXPECT_EQ(points.size(), 12U);
  const auto offset = [&](const char* placement) {
    return row_with(points, {{"placement", placement}, {"access", "store"}})["offset_bytes"]
        .get<int>();
  };
  EXPECT_EQ(offset("aligned") % 8, 0);
  EXPECT_EQ(offset("misaligned"), 1);
  EXPECT_EQ(offset("across_line") % 4096, 124);
  EXPECT_EQ(offset("across_page") % 4096, 4092);
}

TEST_F(BenchCommands, BadRequestsAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"bench --size 1G",
       "--size needs 1 GiB plus some overhead, but only 8 MiB of memory is free"},
      {"bench --size 100", "at least 1 KiB for each thread"},
      {"bench --threads 5000", "5000 threads need a CPU each"},
      {"bench --kernel add", "one of read, write, copy, triad"},
      {"bench --save --stores ordinary", "cannot be combined"},
      {"bench latency --size 1K", "at least 4 KiB"},
      {"bench stride --size 0", "at least 64 KiB"},
      {"bench latncy", "did you mean 'bench latency'?"},
      {"pressure", "needs a command"},
      {"pressure --runs 1 -- true", "from 2 up"},
      {"pressure --max-time 0 -- true", "--max-time must be more than 0"},
      {"pressure --max-time soon -- true", "a time such as"},
  };
  for (const auto& [command_line, message] : cases) {
    const Outcome outcome = run(command_line);
    EXPECT_EQ(outcome.status, 2) << command_line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(BenchCommands, AnEarlyInterruptLeavesNullsNotZeros) {
  kernel.step_per_clock_read = 1ms;
  for (const std::string experiment :
       {"bandwidth", "latency", "loaded", "stride", "align", "refresh"}) {
    if ((experiment == "loaded" && probe::cpus().size() < 2) ||
        (experiment == "refresh" && !probe::flushes_caches))
      continue;
    for (const char* format : {"table", "json"}) {
      kernel.interrupt_at = kernel.time;
      const Outcome outcome = run(fmt::format("bench {} --format {}", experiment, format));
      EXPECT_EQ(outcome.status, 130) << experiment;
      EXPECT_THAT(outcome.out,
                  testing::AllOf(HasSubstr("interrupted here"), Not(HasSubstr(":0.0"))));
    }
  }
}

TEST_F(BenchCommands, TwoThreadsOfOneCoreAreNotEnoughForPressure) {
  make_siblings(allowed_cpus());
  const Outcome outcome = run("pressure -- true");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("needs two cores"));
}

}  // namespace
}  // namespace bytelane::test
