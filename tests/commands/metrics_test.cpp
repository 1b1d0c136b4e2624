#include <linux/perf_event.h>

#include "events/generic_events.hpp"
#include "session/replay.hpp"
#include "sources/metrics/catalogue.hpp"
#include "store/recording.hpp"
#include "support/fake_gpus.hpp"
#include "views/prometheus.hpp"
#include "views/top_screen.hpp"

namespace bytelane::test {
namespace {

Json metric(const Json& frame, const std::string& name) {
  return row_with(frame.at("metrics"), {{"name", name}});
}

std::string why_null(const Json& frame, const std::string& name) {
  EXPECT_EQ(metric(frame, name).at("value"), nullptr) << name;
  return metric(frame, name).value("unavailable", "");
}

// Each second: 0.5 s on a CPU, 2,000 faults, 1e9 cycles, 2e9 instructions, and 30 GB of DRAM.
class Metrics : public OnFakeGpus {
 public:
  Metrics() {
    kernel.rate_of = [this](const PerfRequest& request) {
      const EventCode& code = request.code;
      if (code.type >= FakeKernel::first_uncore_type) return Rate{counts_per_10_gigabytes / 8};
      if (code.type == PERF_TYPE_SOFTWARE) return Rate{is_clock(code) ? 5e8 : 2000};
      if (code.type == PERF_TYPE_RAW && raw_rates.contains(code.config))
        return Rate{raw_rates.at(code.config)};
      return Rate{code.config == PERF_COUNT_HW_INSTRUCTIONS ? 2e9 : 1e9, running_share};
    };
    play("none");
  }

  Json stat(const std::string& options) {
    return run("stat --json " + options + " -- /bin/true").last();
  }
  Json report(const std::string& perf_text, const std::string& options) {
    return run("report --json " + directory.write("perf", perf_text) + " " + options).last();
  }
  void expect_top_down(double retiring, double bad, double frontend, double backend) {
    const Json summary = stat("-M topdown");
    EXPECT_DOUBLE_EQ(number(metric(summary, "retiring")["value"]), retiring);
    EXPECT_DOUBLE_EQ(number(metric(summary, "bad_speculation")["value"]), bad);
    EXPECT_DOUBLE_EQ(number(metric(summary, "frontend_bound")["value"]), frontend);
    EXPECT_DOUBLE_EQ(number(metric(summary, "backend_bound")["value"]), backend);
  }

  std::map<std::uint64_t, double> raw_rates;
  double running_share = 1;
  std::string recording = directory.path("run");
};

TEST_F(Metrics, AFormulaBringsInItsEventsAndNothingElse) {
  const Json summary = stat("--metric per_ms=[page-faults]/([task-clock]*1000) -M IPC");
  EXPECT_EQ(metric(summary, "per_ms")["value"], 4);
  EXPECT_EQ(metric(summary, "per_ms")["method"], "counted");
  EXPECT_EQ(metric(summary, "ipc")["value"], 2);
  EXPECT_EQ(metric(summary, "ipc")["unit"], "per cycle");
  EXPECT_EQ(summary["events"].size(), 4U);
  EXPECT_TRUE(summary["dram"].empty());
  EXPECT_FALSE(stat("-e cycles").contains("metrics"));
  EXPECT_EQ(run("stat --json --duration 2 --metric twice=2*seconds").last()["metrics"][0]["value"],
            4);
}

TEST_F(Metrics, TheEventsOfOneFormulaAreAGroupAndNoneIsCountedTwice) {
  const Json counters = counters_for("-M ipc --metric b=[cpu-cycles]/[branches] -- /bin/true");
  ASSERT_EQ(counters.size(), 3U);
  EXPECT_EQ(counters[0]["group"], counters[1]["group"]);
  EXPECT_EQ(counters_for("-e CYCLES,cpu/instructions/ -M ipc -- /bin/true").size(), 2U);
  EXPECT_EQ(
      counters_for("-e cpu/event=0x3c,umask=0/ --metric a=[cpu/umask=0x0,event=60/] -- /bin/true")
          .size(),
      1U);
  EXPECT_EQ(counters_for("-e {cycles,instructions}:u -M ipc -- /bin/true").size(), 4U);
  EXPECT_EQ(counters_for("-C 0 --metric a=[cs]/[faults] --metric b=[cpu-clock]")[2]["group"], 0);
}

TEST_F(Metrics, ScaledInputsSaySo) {
  running_share = 0.5;
  const Json together = metric(stat("-M ipc"), "ipc");
  EXPECT_EQ(together["value"], 2);
  EXPECT_EQ(together["method"], "scaled");
  EXPECT_EQ(together["running_fraction"], 0.5);
  EXPECT_EQ(metric(stat("-e cycles,instructions -M ipc"), "ipc")["method"], "estimated");
}

TEST_F(Metrics, WhatCannotBeComputedIsNullWithItsReason) {
  kernel.errno_of = [](const PerfRequest& request) {
    return request.code.type == PERF_TYPE_HW_CACHE ? ENOENT : 0;
  };
  const Json summary = stat(
      "-M l1d_mpki,retiring --metric zero=[cs]-[cs] --metric a=1/zero --metric b=a+1 "
      "--metric c=nvlink.tx_bytes");
  EXPECT_THAT(why_null(summary, "l1d_mpki"), testing::StartsWith("[L1-dcache-load-misses]: "));
  EXPECT_THAT(why_null(summary, "retiring"), HasSubstr("none of its formulas can be counted on"));
  EXPECT_EQ(metric(summary, "zero")["value"], 0);
  EXPECT_EQ(why_null(summary, "b"), "a: division by zero: zero is 0");
  EXPECT_THAT(why_null(summary, "c"), HasSubstr("nvlink.tx_bytes: "));
  EXPECT_EQ(row_with(summary["findings"], {{"where", "a, b"}})["code"], "not_measured");

  kernel.files = alder_lake();
  EXPECT_THAT(why_null(run("stat --json --duration 1 -M l2_mpki").last(), "l2_mpki"),
              HasSubstr("is incomplete: some cores do not have this event"));
}

TEST_F(Metrics, AMistakeIsShownAtItsPlaceBeforeAnythingRuns) {
  EXPECT_EQ(run("stat --metric a=([cs]+1 -- /bin/true").err,
            "bytelane: metric a: expected ')' at column 8\n  ([cs]+1\n         ^\n");
  for (const auto& [options, message] :
       {std::pair{"--metric a=2*[cylces]", "at column 4\n  2*[cylces]\n     ^\n  did you mean"},
        {"--metric a=page-faults", "an event stands in brackets"},
        {"--metric a=[cycles,cs]", "expected one event"},
        {"--metric a=dram.byte", "did you mean 'dram.bytes'"},
        {"--metric a=b --metric b=2*a", "a -> b -> a"},
        {"--metric a=1 --metric a=2", "given twice"},
        {"--metric [cpu/event=1/]", "NAME=FORMULA"},
        {"--metric =1", "1 to 64 characters"},
        {"-M l1d_mpk", "did you mean 'l1d_mpki'"}}) {
    const Outcome outcome = run(std::string("stat ") + options + " -- /bin/true");
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_TRUE(kernel.events.empty());
}

TEST_F(Metrics, AChainOfMetricsIsComputedOnceAndHasALimit) {
  std::string chain = R"([{"name": "m0", "formula": "seconds"})";
  for (int link = 1; link < 300; ++link)
    chain += fmt::format(R"(, {{"name": "m{0}", "formula": "m{1} + m{1}"}})", link, link - 1);
  const std::string file = "--metric-file " + directory.write("chain", chain + "]");
  const Json summary = stat(file + " -M m200");
  EXPECT_EQ(summary["metrics"].size(), 1U);
  EXPECT_EQ(metric(summary, "m200")["value"], 0x1p200);
  EXPECT_THAT(run("stat -M m299 " + file + " -- /bin/true").err, HasSubstr("at most 256 metrics"));
}

TEST_F(Metrics, OtherSourcesFiguresAreMeasuredWhenNamed) {
  const Json bytes = metric(stat("-M bytes_per_instruction"), "bytes_per_instruction");
  EXPECT_EQ(bytes["value"], 15);
  EXPECT_EQ(bytes["scope"], "machine");
  EXPECT_EQ(bytes["method"], "estimated");  // the machine's bytes, and the command's instructions

  play("rtx3090", R"("traffic": [{"tx": 1e9}])");
  const Json summary = run("stat --json --duration 2 --metric sent=nvlink.tx_bytes").last();
  EXPECT_GT(number(metric(summary, "sent")["value"]), 1e9);
  EXPECT_EQ(number(metric(summary, "sent")["value"]),
            number(link_row(summary, 0)["tx_bytes"]) + number(link_row(summary, 1)["tx_bytes"]));
}

TEST_F(Metrics, ASummaryComesFromTheTotals) {
  kernel.rate_of = [this](const PerfRequest& request) {
    const bool is_late = kernel.time >= std::chrono::seconds(1);
    return Rate{request.code.config == PERF_COUNT_HW_CPU_CYCLES && is_late ? 3e9 : 1e9};
  };
  const auto lines = run("stat --json -C 0 -I 1000 --duration 2 -M ipc").lines();
  EXPECT_EQ(metric(lines.at(0), "ipc")["value"], 1);
  EXPECT_DOUBLE_EQ(number(metric(lines.at(1), "ipc")["value"]), 1.0 / 3);
  EXPECT_EQ(metric(lines.at(2), "ipc")["value"], 0.5);
  kernel.time = {};
  EXPECT_EQ(metric(stat("-r 2 -M ipc"), "ipc")["value"], 0.5);
}

TEST_F(Metrics, TopDownFollowsTheCpu) {
  add_pmu(kernel.files, "cpu", 4,
          {{"events/topdown-total-slots", "event=0x3c"},
           {"events/topdown-total-slots.scale", "4"},
           {"events/topdown-slots-issued", "event=0xe,umask=0x1"},
           {"events/topdown-slots-retired", "event=0xc2,umask=0x2"},
           {"events/topdown-fetch-bubbles", "event=0x9c,umask=0x1"},
           {"events/topdown-recovery-bubbles", "event=0xd,umask=0x3"},
           {"events/topdown-recovery-bubbles.scale", "4"}});
  raw_rates = {{0x3c, 400}, {0x10e, 460}, {0x2c2, 400}, {0x19c, 200}, {0x30d, 10}};
  expect_top_down(0.25, 0.0625, 0.125, 0.5625);

  kernel.files = x86_machine({.model = 0x6a});
  add_pmu(kernel.files, "cpu", 4,
          {{"events/slots", "event=0x00,umask=0x4"},
           {"events/topdown-retiring", "event=0x00,umask=0x80"},
           {"events/topdown-bad-spec", "event=0x00,umask=0x81"},
           {"events/topdown-fe-bound", "event=0x00,umask=0x82"},
           {"events/topdown-be-bound", "event=0x00,umask=0x83"}});
  raw_rates = {{0x8000, 100}, {0x8100, 200}, {0x8200, 300}, {0x8300, 400}};
  expect_top_down(0.1, 0.2, 0.3, 0.4);

  raw_rates = {{0xc1, 1.2e9}, {0x7aa, 1.8e9}, {0x1000001a0, 2.4e9}, {0x100001ea0, 0.6e9}};
  for (const auto& [family, model, width] : {std::tuple{25, 0x11, 6}, {26, 2, 8}}) {
    kernel.files = x86_machine({.vendor = "AuthenticAMD", .family = family, .model = model});
    add_pmu(kernel.files, "cpu", 4, {{"format/event", "config:0-7,32-35"}});
    expect_top_down(1.2 / width, 0.6 / width, 2.4 / width, 0.6 / width);
  }
  kernel.files = x86_machine({.vendor = "AuthenticAMD", .family = 25, .model = 1});
  EXPECT_THAT(why_null(stat("-M retiring"), "retiring"), HasSubstr("none of its formulas"));
}

TEST_F(Metrics, TheyAgreeWithTheRatiosBesideTheEvents) {
  kernel.rate_of = [](const PerfRequest& request) {
    const std::uint64_t config = request.code.config;
    return Rate{1e9 / static_cast<double>(1 + (config % 97) + ((config >> 16U) * 100))};
  };
  const Json summary = stat(
      "-M ipc,miss_rates -e cycles,instructions,branches,branch-misses,cache-references,"
      "cache-misses,L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses,dTLB-loads,"
      "dTLB-load-misses");
  for (const auto& [name, event] : {std::pair{"ipc", "instructions"},
                                    {"branch_miss_rate", "branch-misses"},
                                    {"cache_miss_rate", "cache-misses"},
                                    {"l1d_miss_rate", "L1-dcache-load-misses"},
                                    {"llc_load_miss_rate", "LLC-load-misses"},
                                    {"dtlb_miss_rate", "dTLB-load-misses"}}) {
    EXPECT_EQ(number(metric(summary, name)["value"]), event_row(summary, event)["ratio"]["value"]);
  }
  kernel.rate_of = [](const PerfRequest& request) {
    return Rate{1e9 / static_cast<double>(0x10000 - (request.code.config & 0xffffU))};
  };
  const Json levels = run("record --json --duration 1 -M miss_rates -o " + recording).last();
  EXPECT_EQ(number(metric(levels, "l2_miss_rate")["value"]),
            event_row(levels, "L2_RQSTS.MISS")["ratio"]["value"]);
  EXPECT_EQ(number(metric(levels, "llc_miss_rate")["value"]),
            event_row(levels, "LONGEST_LAT_CACHE.MISS")["ratio"]["value"]);
}

TEST_F(Metrics, ARecordingKeepsItsMetricsAndTakesMore) {
  const Outcome live =
      run("record --json --duration 2 --metric cpi=1/ipc -M retiring -o " + recording);
  EXPECT_EQ(metric(live.last(), "cpi")["value"], 0.5);
  EXPECT_EQ(dram_row(live.last())["bytes"], 60e9);
  EXPECT_EQ(run("report --json " + recording).out, live.out);

  const Json more = run("report --json --metric a=cpi*4 -M branch_mpki " + recording).last();
  EXPECT_EQ(metric(more, "cpi")["value"], 0.5);
  EXPECT_EQ(metric(more, "a")["value"], 2);
  EXPECT_EQ(why_null(more, "branch_mpki"), "branch-misses was not counted in this run");
}

TEST_F(Metrics, AnOldRecordingTakesThem) {
  const Json summary = run("report --json --summary --metric rate=dram.bytes/seconds " +
                           std::string(BYTELANE_SOURCE_DIR "/examples/emulated.bytelane"))
                           .last();
  EXPECT_NEAR(number(metric(summary, "rate")["value"]) * number(summary["seconds"]),
              number(dram_row(summary)["bytes"]), 1);
}

TEST_F(Metrics, PerfsNamesMatchWhereThatDoesNotMislead) {
  const std::string counts =
      "250,msec,task-clock:u,9,100\n400,,cpu-cycles:u,9,100\n600,,instructions:u,9,100\n"
      "30,,branches,9,100\n40,,branch-misses,9,100\n";
  const Json summary =
      report(counts,
             "-M ipc,branch_mpki,branch_miss_rate --metric hz=[cycles]/[task-clock] "
             "--metric part=[cycles:u]/[cycles] --metric rate=[branches]/seconds");
  EXPECT_EQ(metric(summary, "ipc")["value"], 1.5);
  EXPECT_EQ(metric(summary, "ipc")["mode"], "user");
  EXPECT_EQ(metric(summary, "hz")["value"], 1600);
  EXPECT_EQ(why_null(summary, "branch_mpki"), "instructions was counted only in user space");
  EXPECT_EQ(why_null(summary, "part"), "cycles was counted only in user space");
  EXPECT_EQ(why_null(summary, "branch_miss_rate"), "unreliable: the part exceeds the whole");
  EXPECT_EQ(why_null(summary, "rate"), "seconds: the file has no times");
  EXPECT_THAT(
      why_null(report("1,,cycles,a,9,100\n2,,cycles,b,9,100\n", "--metric c=[cycles]"), "c"),
      HasSubstr("several cgroups"));
}

TEST_F(Metrics, AFileAddsThemHoweverItWasSaved) {
  const std::string text =
      "{\"metrics\": [\r\n // ours\r\n {\"name\": \"faults\", \"unit\": \"per s\", \"formula\": "
      "\"[page-faults] / seconds\"}]}\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : text) utf16 += std::string{letter, '\0'};
  for (const std::string& saved : {text, "\xef\xbb\xbf" + text, utf16}) {
    const std::string file = "--metric-file " + directory.write("mine", saved);
    EXPECT_EQ(metric(stat(file), "faults")["value"], 2000);
    EXPECT_EQ(stat(file + " -M ipc")["metrics"].size(), 1U);
    const Json listed = run("list metrics --json " + file).last();
    EXPECT_EQ(metric(listed, "faults")["formula"], "[page-faults] / seconds");
    EXPECT_EQ(listed["metrics"].size(), built_in_metrics().size() + 1);
  }
  EXPECT_THAT(run("list metrics").out,
              testing::AllOf(HasSubstr("[instructions] / [cycles]"), HasSubstr("dram.read_bytes"),
                             HasSubstr("not on this machine")));
}

TEST_F(Metrics, EveryViewShowsThem) {
  const Outcome live =
      run("record --duration 2 -e cs -M ipc --metric <\"a\">=-1/8 -o " + recording);
  EXPECT_THAT(live.out + live.err, testing::ContainsRegex("Metrics\n +ipc +2 +per cycle\n"));
  EXPECT_THAT(run("report --summary --format csv " + recording).out,
              HasSubstr("summary,,2.0,metrics,ipc,2.0,per cycle,all,"));

  const auto saved = read_recording(InputFile(recording));
  Replay replay(*saved);
  const Frame frame = replay.next().value_or(Frame{});
  EXPECT_THAT(PrometheusPage(saved->plan).after(frame, 1),
              HasSubstr("# TYPE bytelane_metric gauge\n"
                        "bytelane_metric{name=\"ipc\",unit=\"per cycle\"} 2\n"
                        "bytelane_metric{name=\"<\\\"a\\\">\",unit=\"\"} -0.125\n"));
  TopScreen screen(saved->plan);
  screen.add(frame, replay.summary());
  std::string top;
  for (const Cell& line : screen.lines({.columns = 80}, false)) top += line.text + "\n";
  EXPECT_THAT(top, testing::ContainsRegex("Metrics\n ipc +2 .*\n <\"a\"> +-0.125 "));

  run("report " + recording + " --html " + directory.path("page") + " --perfetto " +
      directory.path("trace"));
  EXPECT_THAT(content_of(directory.path("page")),
              testing::AllOf(HasSubstr(R"("name":"ipc","unit":"per cycle")"),
                             HasSubstr(R"("peaks":[-0.125,-0.125])"), Not(HasSubstr("<\\\"a"))));
  EXPECT_THAT(content_of(directory.path("trace")), HasSubstr(R"("args":{"per cycle":2.0})"));
}

TEST_F(Metrics, AKernelEventInUserSpaceIsNoZero) {
  const Json summary = report("0,,cs:u,1000,100.00,,\n", "-M a=[cs]");
  EXPECT_EQ(why_null(summary, "a"), "cs happens only in the kernel, which was not counted");
}

TEST_F(Metrics, AnotherSourcesFigureKeepsItsShareOfTheTime) {
  const Json summary = report(
      "1000,MiB,uncore_imc/cas_count_read/,500,50.00,,\n"
      "500,MiB,uncore_imc/cas_count_write/,500,50.00,,\n",
      "-M a=dram.bytes");
  EXPECT_EQ(metric(summary, "a")["running_fraction"], 0.5);
}

TEST_F(Metrics, AFormulaIsNoResultWhereNoLinkWasRead) {
  const std::string listing =
      "GPU 0: A100 (UUID: GPU-1)\n Link 0: Data Tx: N/A\n Link 0: Data Rx: N/A\n";
  EXPECT_EQ(run("report -M a=nvlink.tx_bytes " + directory.write("log", listing + listing)).status,
            3);
}

TEST_F(Metrics, AMistypedEventInEveryFormulaIsNotBlamedOnTheCpu) {
  const std::string file = directory.write(
      "metrics",
      R"({"metrics": [{"name": "a", "formula": "[cs]"}, {"name": "b", "formula": ["[cylces]", "[fualts]"]}]})");
  const Outcome outcome = run("stat --metric-file " + file + " -- /bin/true");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("fualts"));
}

}  // namespace
}  // namespace bytelane::test
