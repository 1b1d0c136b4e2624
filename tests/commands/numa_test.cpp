// A source of plain counters, through the general form of every view.
#include "session/replay.hpp"
#include "store/recording.hpp"
#include "support/outcome.hpp"
#include "views/prometheus.hpp"
#include "views/top_screen.hpp"

namespace bytelane::test {
namespace {

class Numa : public OnFakeKernel {
 public:
  Numa() {
    kernel.files = x86_machine({.cpus_per_socket = 1, .boxes = 1});
    write_nodes();
    kernel.before_read = [this](FakeEvent& /*event*/) { write_nodes(); };
  }

  // Each second node 0 gets 1,000 allocations and node 1 gets 3,000, of which 50 wanted node 0.
  void write_nodes() {
    const auto seconds = kernel.time / std::chrono::seconds(1);
    kernel.files["/sys/devices/system/node/node0/numastat"] = fmt::format(
        "numa_hit {0}\nnuma_miss 0\nnuma_foreign {1}\ninterleave_hit 9\nlocal_node {0}\nother_node "
        "0\n",
        7 + (1000 * seconds), 50 * seconds);
    kernel.files[node_1] = broken_node_1.empty() || seconds < 2
                               ? fmt::format(
                                     "numa_hit {0}\nnuma_miss {1}\nnuma_foreign 0\ninterleave_hit "
                                     "9\nlocal_node {0}\nother_node {1}\n",
                                     2950 * seconds, 50 * seconds)
                               : broken_node_1;
  }

  Outcome record(const std::string& more = "--json") {
    return run(fmt::format("record --force -e cpu-clock --duration 2 -o {} {}", recording, more));
  }

  const std::string node_1 = "/sys/devices/system/node/node1/numastat";
  std::string broken_node_1;
  TemporaryDirectory folder;
  const std::string recording = folder.path("run");
};

TEST_F(Numa, JsonHasEachNodeAndTheirSumLiveAndReplayed) {
  const Outcome live = record();
  const Json rows = live.last()["numa"];
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0]["numa_hit"], 7900);
  EXPECT_EQ(rows[0]["numa_hit_per_second"], 3950);
  EXPECT_EQ(rows[1]["numa_foreign"], 100);
  EXPECT_EQ(rows[2]["node"], 1);
  EXPECT_EQ(rows[2]["other_node"], 100);
  EXPECT_EQ(rows[2]["scope"], "machine");
  EXPECT_EQ(run("report --json " + recording).out, live.out);
}

TEST_F(Numa, ItIsInEveryOtherView) {
  EXPECT_THAT(record("").out, testing::ContainsRegex("node 1 +5,900 +100 +0 +5,900 +100"));
  EXPECT_THAT(run("report --summary --format csv " + recording).out,
              testing::ContainsRegex(",numa,numa_miss,100,count,[^\n]*,node 1,"));
  run(fmt::format("report {0} --html {0}.html --perfetto {0}.json", recording));
  EXPECT_THAT(content_of(recording + ".html"),
              testing::ContainsRegex(
                  R"("name":"node 1 numa_hit",[^}]*"scale":1000,[^}]*"peaks":.2\.95,2\.95.,)"));
  EXPECT_THAT(content_of(recording + ".json"),
              HasSubstr(R"({"count/s":3950.0},"ph":"C","name":"all nodes numa_hit")"));

  const auto saved = read_recording(InputFile(recording));
  Replay replay(*saved);
  const Frame frame = replay.next().value_or(Frame{});
  const std::string page = PrometheusPage(saved->plan).after(frame, 0);
  EXPECT_THAT(page, HasSubstr("bytelane_source_up{source=\"numa\"} 1\n"));
  EXPECT_THAT(page, HasSubstr("# TYPE bytelane_numa_numa_hit_total counter\n"
                              "bytelane_numa_numa_hit_total{node=\"0\"} 1000\n"
                              "bytelane_numa_numa_hit_total{node=\"1\"} 2950\n#"));
  TopScreen screen(saved->plan);
  screen.add(frame, replay.summary());
  EXPECT_THAT(screen.lines({}, true),
              testing::Contains(testing::Field(
                  &Cell::text, testing::ContainsRegex("node 1 numa_hit +2.95 k/s"))));
}

TEST_F(Numa, StatisticsThatAreOffAreNotZeros) {
  kernel.files["/proc/sys/vm/numa_stat"] = "0\n";
  const Json summary = record().last();
  ASSERT_EQ(summary["numa"].size(), 1U);
  EXPECT_EQ(summary["numa"][0]["numa_hit"], nullptr);
  EXPECT_EQ(summary["numa"][0]["unavailable"], "the kernel's NUMA statistics are off");
  EXPECT_THAT(summary["findings"].dump(), HasSubstr("sysctl vm.numa_stat=1"));
}

TEST_F(Numa, AloneItDoesNotPassForARun) {
  kernel.errno_of = [](const PerfRequest& /*request*/) { return EACCES; };
  const Outcome outcome = record("");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("nothing can be measured"));
}

TEST_F(Numa, ANodeThatFailsMakesTheSumPartial) {
  for (const auto& [text, cause] :
       {std::pair{"numa_hit 1\n", "invalid: the counter went backwards"},
        {"numa_hit\n", "numastat had no value"}}) {
    kernel.time = {};
    broken_node_1 = text;
    const Json rows = record().last()["numa"];
    EXPECT_EQ(rows[0]["partial_reason"], cause);
    EXPECT_EQ(rows[0]["status"], "UNKNOWN");
    EXPECT_EQ(rows[1]["status"], "OK");
  }
}

}  // namespace
}  // namespace bytelane::test
