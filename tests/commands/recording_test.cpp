#include "store/recording.hpp"

#include "analysis/gauges.hpp"
#include "session/replay.hpp"
#include "support/fake_gpus.hpp"
#include "views/frame_view.hpp"

namespace bytelane::test {
namespace {

class Recording : public OnFakeGpus {
 public:
  Recording() {
    kernel.files = x86_machine({.sockets = 1, .cpus_per_socket = 1, .boxes = 2});
    kernel.rate_of = [this](const PerfRequest&) {
      return Rate{1e7 * (1 + to_seconds(kernel.time)), 0.5};
    };
    play(
        "rtx3090",
        R"("traffic": [{"tx": 11e9, "from": 1}], "faults": [{"kind": "lost", "gpus": [1], "from": 1.5, "until": 2.5}])");
  }
  Outcome record(const std::string& options = {}) {
    return run("record --json --duration 5 -e cycles -o " + path + " " + options);
  }

  std::vector<std::string> intervals_in(const std::string& bytes, Frame& summary) const {
    const auto saved = read_recording(InputFile(directory.write("part", bytes)));
    Replay replay(*saved);
    std::vector<std::string> lines;
    while (const auto frame = replay.next()) {
      lines.emplace_back();
      for (const GaugeValue& gauge : gauge_values(*frame))
        lines.back() += fmt::format("{} ", gauge.value.value_or(-1));
    }
    summary = replay.summary();
    return lines;
  }

  std::string path = directory.path("run");
};

TEST_F(Recording, ReplayEqualsLive) {
  for (const char* options : {"--peak 10 --label emulated", "--force --threshold 0.3"}) {
    const Outcome live = record(options);
    ASSERT_EQ(live.lines().size(), 6U);
    EXPECT_EQ(run("report --json " + path).out, live.out);
  }
  play("b200", R"("traffic": [{"tx": 1e9}])");
  const Outcome of_rates = record("--force --source gpm --gpu 0");
  EXPECT_EQ(run("report --json " + path).out, of_rates.out);
}

TEST_F(Recording, NothingIsOverwrittenUnasked) {
  record();
  const std::string bytes = content_of(path);
  EXPECT_THAT(record().err, HasSubstr("--force"));
  EXPECT_EQ(record("--force --gpu 9").status, 2);
  EXPECT_EQ(record("--force -- ./no_such_program").status, 127);
  EXPECT_EQ(run("report " + path + " --html " + path).status, 2);
  EXPECT_EQ(content_of(path), bytes);
}

TEST_F(Recording, CutOrDamagedAtAnyByteItGivesAStartOfTheRunOrAnError) {
  record();
  const std::string bytes = content_of(path);
  Frame summary;
  const auto whole = intervals_in(bytes, summary);
  std::size_t read = 0;
  const std::size_t header_end = bytes.find('\n');
  for (std::size_t at = 0; at < bytes.size(); at += at + 16 < header_end ? 16 : 1) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1);
    for (const std::string& input : {bytes.substr(0, at), at % 5 == 0 ? damaged : ""}) {
      try {
        const auto lines = intervals_in(input, summary);
        ASSERT_TRUE(std::equal(lines.begin(), lines.end(), whole.begin())) << at;
        ASSERT_EQ(summary.findings.at(0).code, "recording_cut") << at;
        ++read;
      } catch (const Error& error) {
        ASSERT_EQ(error.kind(), ErrorKind::bad_input);
      }
    }
  }
  EXPECT_GT(read, (bytes.size() - header_end) / 2);
}

TEST_F(Recording, ANewerFormatIsRefusedByName) {
  EXPECT_THAT(run("report " + directory.write("new", "{\"bytelane_recording\":2,\"zz\xff")).err,
              HasSubstr("format version 2"));
}

TEST_F(Recording, StartAndEndChooseIntervals) {
  const auto all = record().lines();
  const auto some = run("report --json --start 3 --end 5 " + path).lines();
  ASSERT_EQ(some.size(), 3U);
  EXPECT_EQ(some[0], all[3]);
  EXPECT_EQ(some[2]["seconds"], 2);
  EXPECT_EQ(run("report --start 9 " + path).status, 2);
}

TEST_F(Recording, TheLabelIsInEveryViewAndPerfettoHasTheGaps) {
  record("--label =emulated");
  const std::string page = directory.path("page");
  const std::string trace = directory.path("trace");
  EXPECT_THAT(run("report " + path + " --html " + page + " --perfetto " + trace).out,
              HasSubstr("=emulated"));
  EXPECT_THAT(run("report --format csv " + path).out, HasSubstr(",'=emulated,"));
  EXPECT_THAT(content_of(page), HasSubstr("=emulated"));
  const Json events = Json::parse(content_of(trace))["traceEvents"];
  EXPECT_THAT(text(events[0]["args"]["name"]), HasSubstr("=emulated"));
  EXPECT_NEAR(
      number(row_with(events, {{"name", "GPU 0 TX"}, {"ts", 1'000'000}})["args"]["bytes/s"]), 44e9,
      1e5);
  EXPECT_EQ(row_with(events, {{"name", "not measured: GPU 1 TX"}, {"ph", "e"}})["ts"], 3'000'000);
}

TEST_F(Recording, Version1StaysReadable) {
  const Json summary =
      run("report --json " BYTELANE_SOURCE_DIR "/examples/emulated.bytelane").last();
  const Json then = Json::parse(
      content_of(BYTELANE_SOURCE_DIR "/tests/formats/recording-version-1-summary.json"));
  for (const char* array : {"events", "dram", "nvlink"}) {
    ASSERT_EQ(summary[array].size(), then[array].size());
    for (std::size_t at = 0; at < then[array].size(); ++at) {
      for (const auto& field : then[array][at].items())
        EXPECT_EQ(summary[array][at][field.key()], field.value()) << field.key();
    }
  }
  EXPECT_THAT(text(summary["label"]), HasSubstr("Emulated"));
}

TEST_F(Recording, ALinkThatCameUpAndFailedBeforeStartIsStillDown) {
  play("rtx3090", R"("faults": [{"kind": "down", "until": 1}, {"kind": "down", "from": 2.5}])");
  record();
  const Outcome late = run("report --summary --json --fail-on error --start 3 " + path);
  EXPECT_EQ(late.status, 4);
  EXPECT_EQ(findings_with(late.last(), "link_down").size(), 2U);
  EXPECT_FALSE(link_row(late.last(), 0, 0).contains("unused"));

  play("rtx3090", R"("faults": [{"kind": "down"}])");
  const Json unbridged = link_row(record("--force").last(), 0, 0);
  EXPECT_EQ(unbridged["status"], "DOWN");
  EXPECT_EQ(unbridged["unused"], true);
}

// The rates are those that PyTorch's own timing gave while the file was recorded.
TEST_F(Recording, ARealH100sRatesAreThoseOfItsCopies) {
  const auto row = [&](const char* span, const char* name) {
    return path_row(run(fmt::format("report --summary --json {} {}", span,
                                    BYTELANE_SOURCE_DIR "/examples/h100.bytelane"))
                        .last(),
                    name);
  };
  EXPECT_NEAR(number(row("--start 20 --end 23.5", "GPU 0 memory")["two_way_bytes_per_second"]),
              3005.8e9, 30e9);
  const double with_overhead =
      number(row("--start 8 --end 11.5", "GPU 0 PCIe")["rx_bytes_per_second"]);
  EXPECT_GT(with_overhead, 51.89e9);
  EXPECT_LT(with_overhead, 1.1 * 51.89e9);
}

class PageData : public Recording {
 public:
  Json series_named(const std::string& name, const std::string& report) {
    const std::string page = directory.path("page");
    run("report --html " + page + " " + report);
    const std::string html = content_of(page);
    const std::size_t start = html.find(R"({"kind":"run")");
    const Json data = Json::parse(html.substr(start, html.find('\n', start) - start));
    return row_with(data["series"], {{"name", name}});
  }
};

TEST_F(PageData, AFailureInAShortLastIntervalIsDrawn) {
  play("rtx3090", R"("faults": [{"kind": "down", "links": [1], "from": 2.02}])");
  run("record --duration 2.05 -o " + path);
  EXPECT_EQ(series_named("GPU 0 link 1", path)["states"], "ood");
  EXPECT_EQ(series_named("GPU 0 link 0", path)["states"], "oou");
}

TEST_F(PageData, OnlyTheBusyDirectionIsAtItsLimit) {
  play("rtx3090", R"("traffic": [{"tx": 1e8, "rx": 11e9}])");
  record();
  EXPECT_EQ(series_named("GPU 0 TX", path)["states"], "ooooo");
  EXPECT_EQ(series_named("GPU 0 RX", path)["states"], "hhhhh");
}

TEST_F(PageData, ALogHasTheShareThatItsStatusGoesBy) {
  const std::string links = " --interval 1 --links 12 --link-speed 25";
  const std::string one_way =
      directory.write("one", "#Entity NVLTX NVLRX\nID\nGPU 0 210000000000 0\n");
  EXPECT_NEAR(series_named("GPU 0 TX", one_way + links)["percents"][0].get<double>(), 87.5, 0.5);
  const std::string two_way = directory.write("two", "#Entity NBWLT\nID\nGPU 0 60000\n");
  const Json both = series_named("GPU 0 TX+RX", two_way + links);
  EXPECT_EQ(both["peaks"], Json::array({61.44}));
  EXPECT_EQ(both["limits"][0][1], 600);
}

}  // namespace
}  // namespace bytelane::test
