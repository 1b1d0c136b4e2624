#include "bytelane/session.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <set>

#include "bytelane/bytelane.h"
#include "support/fake_gpus.hpp"

namespace bytelane::test {
namespace {

// Each of the 12 channels reads `gigabytes` a second, and each other event counts a million.
class Sessions : public OnFakeGpus {
 public:
  Sessions() {
    play("a100", R"("traffic": [{"tx": 10240e6, "rx": 5120e6}])");
    kernel.files[fmt::format("/proc/{0}/task/{0}/stat", getpid())] = "";
    kernel.rate_of = [this](const PerfRequest& request) {
      if (request.code.type < FakeKernel::first_uncore_type) return Rate{1e6};
      return Rate{request.code.config == 0x0304 ? gigabytes * counts_per_10_gigabytes / 10 : 0};
    };
  }
  Session open(const Session::Options& options) {
    return {{kernel, nvml_library.c_str()}, options};
  }
  Session::Frame after(double seconds, Session& session) {
    kernel.wait_until(kernel.time + Nanoseconds(std::llround(seconds * 1e9)));
    return session.step();
  }
  static auto throws(ErrorKind kind, const std::string& cause) {
    return testing::Throws<Error>(testing::AllOf(
        testing::Property(&Error::kind, kind), testing::Property(&Error::what, HasSubstr(cause))));
  }
  static std::set<std::string> sources_in(const Session::Frame& frame) {
    std::set<std::string> names;
    for (const auto& row : frame.rows) names.insert(row.source);
    return names;
  }

  double gigabytes = 10;
  std::string path = directory.path("run.bytelane");
};

TEST_F(Sessions, EachStepHasWhatItMoved) {
  Session session = open({.events = "cycles", .gpus = {3, 1}, .peak_bytes_per_second = 240e9});
  EXPECT_EQ(after(2, session).find("dram", "bytes").value, 240e9);
  gigabytes = 20;
  const Session::Frame step = after(0.5, session);
  EXPECT_EQ(step.seconds, 0.5);
  EXPECT_EQ(step.end_seconds, 2.5);
  EXPECT_EQ(step.find("dram", "bytes").value, 120e9);
  EXPECT_EQ(step.find("dram", "write_bytes").value, 0);
  EXPECT_EQ(step.find("dram", "read_bytes", "socket 1").per_second, 120e9);
  EXPECT_EQ(step.find("nvlink", "rx_bytes", "GPU 3").value, 12 * 2560e6);
  EXPECT_EQ(step.find("nvlink", "tx_bytes").value, 2 * 12 * 5120e6);
  EXPECT_EQ(step.find("events", "cycles").value, 5e5);
  EXPECT_EQ(step.rows.at(0).scope, Session::Scope::command);
  const Session::Row& total = step.rows.at(1);
  EXPECT_EQ(total.limit_per_second, 240e9);
  EXPECT_STREQ(name_of(total.status), "HIGH");
  EXPECT_EQ(total.values.at(1).name + " in " + total.values.at(1).unit, "read_bytes in bytes");
  EXPECT_EQ(session.summary().find("dram", "bytes").value, 360e9);
}

TEST_F(Sessions, SourcesAreChosenByName) {
  kernel.files["/sys/devices/system/node/node0/numastat"] = "numa_hit 5\n";
  Session all = open({.whole_machine = true});
  kernel.files["/sys/devices/system/node/node0/numastat"] = "numa_hit 12\n";
  const Session::Frame step = after(1, all);
  EXPECT_THAT(sources_in(step), testing::ElementsAre("dram", "events", "links", "numa", "nvlink"));
  EXPECT_EQ(step.find("numa", "numa_hit").value, 7);
  EXPECT_EQ(step.find("events", "page-faults").value, 40e6);
  EXPECT_THAT(sources_in(open({.sources = {"numa"}}).step()), testing::ElementsAre("numa"));
  EXPECT_THAT(sources_in(open({.sources = {"dram"}, .events = "cycles"}).step()),
              testing::ElementsAre("dram", "events"));
}

TEST_F(Sessions, AFormulaBringsInWhatItNeedsAndAppliesToARecording) {
  Session session = open({.sources = {"metrics"},
                          .metrics = {"ipc", "per_cycle=(dram.bytes + nvlink.tx_bytes) / [cycles]"},
                          .gpus = {0},
                          .recording = path});
  const Session::Frame step = after(2, session);
  session.finish();
  EXPECT_EQ(step.find("metrics", "ipc").value, 1);
  EXPECT_EQ(step.find("metrics", "per_cycle").value, 120e3 + (12 * 10240));
  EXPECT_EQ(step.find("events", "page-faults").value, std::nullopt);
  const Session::Frame summary =
      Session::Replay(path, {.metrics = {"half=dram.bytes / 2", "none=1 / dram.write_bytes"}})
          .summary();
  EXPECT_EQ(summary.find("metrics", "ipc").value, 1);
  EXPECT_EQ(summary.find("metrics", "half").value, 120e9);
  EXPECT_EQ(summary.find("metrics", "none").value, std::nullopt);
  EXPECT_THAT(summary.find("metrics", "none").reason, HasSubstr("zero"));
  EXPECT_THROW(open({.metrics = {"x=[cycles] +"}}), ExpressionError);
}

TEST_F(Sessions, WhatIsNotMeasuredHasAReasonAndNoValue) {
  kernel.files = x86_machine({.boxes = 0});
  nvml_library = "/nonexistent/libnvidia-ml.so.1";
  Session session = open({.events = "cycles", .whole_machine = true});
  const Session::Frame step = after(1, session);
  for (const auto& [source, name, reason] : {std::tuple{"dram", "read_bytes", "intel_uncore"},
                                             {"nvlink", "tx_bytes", "NVIDIA"},
                                             {"numa", "numa_hit", "'numa' is not in this run"},
                                             {"events", "faults", "'faults' is not in this run"}}) {
    EXPECT_EQ(step.find(source, name).value, std::nullopt);
    EXPECT_EQ(step.find(source, name).per_second, std::nullopt);
    EXPECT_THAT(step.find(source, name).reason, HasSubstr(reason));
  }
  EXPECT_THAT([&] { open({.sources = {"dram"}}); }, throws(ErrorKind::unavailable, "intel_uncore"));
  EXPECT_THAT([&] { return step.find("dram", "byte"); },
              throws(ErrorKind::bad_input, "read_bytes"));
}

TEST_F(Sessions, ATotalThatLacksAGpuIsPartial) {
  play("a100",
       R"("traffic": [{"tx": 1024e6}], "faults": [{"gpus": [2], "kind": "lost", "from": 1.5}])");
  Session session = open({.sources = {"nvlink"}});
  EXPECT_FALSE(after(1, session).find("nvlink", "tx_bytes").partial);
  const Session::Value sent = after(1, session).find("nvlink", "tx_bytes");
  EXPECT_EQ(sent.value, 7 * 12 * 1024e6);
  EXPECT_TRUE(sent.partial);
  EXPECT_THAT(sent.reason, HasSubstr("GPU 2: "));
}

TEST_F(Sessions, WrongOptionsAndCallsOutOfTurnAreNamed) {
  const std::string old = directory.write("old", "precious");
  for (const auto& wrong : std::vector<std::pair<Session::Options, std::string>>{
           {{.sources = {"ram"}}, "only events, dram"},
           {{.events = "cycels"}, "cycels"},
           {{.gpus = {8}}, "GPU 8"},
           {{.peak_bytes_per_second = 25}, "peak_bytes_per_second"},
           {{.threshold = NAN}, "threshold"},
           {{.interval_seconds = -1}, "interval_seconds"},
           {{.recording = old}, "exists"},
           {{.events = "cycels", .recording = old, .replace_recording = true}, "cycels"}}) {
    EXPECT_THAT([&] { open(wrong.first); }, throws(ErrorKind::bad_input, wrong.second));
  }
  EXPECT_EQ(content_of(old), "precious");
  EXPECT_THAT([&] { Session::Replay(old, {.events = "cycles"}); },
              throws(ErrorKind::bad_input, "set for a replay"));
  Session session = open({.sources = {"dram"}});
  EXPECT_THAT([&] { return session.summary(); },
              throws(ErrorKind::bad_input, "call step() before"));
  after(1, session);
  session.finish();
  EXPECT_THAT([&] { session.step(); }, throws(ErrorKind::bad_input, "finished"));
  EXPECT_EQ(session.summary().seconds, 1);
}

TEST_F(Sessions, ItsRecordingReplaysToTheSameFrames) {
  std::string live;
  {
    Session session = open({.peak_bytes_per_second = 240e9, .recording = path, .label = "a \"b\""});
    for (const double rate : {5, 19, 19, 19, 5}) {
      gigabytes = rate;
      live += after(1, session).json();
    }
    live += after(0.001, session).json();
    const Session::Frame summary = session.summary();
    const auto episode =
        std::ranges::find(summary.findings, "dram_saturated", &Session::Finding::code);
    ASSERT_NE(episode, summary.findings.end());
    EXPECT_EQ(episode->start_seconds, 1);
    EXPECT_EQ(episode->duration_seconds, 3);
    EXPECT_EQ(episode->severity, Session::Severity::warning);
    live += summary.json();
    EXPECT_THAT(summary.table(), testing::ContainsRegex("all sockets +160.78 .* 67%"));
  }
  EXPECT_EQ(run("report --json " + path).out, live);
  Session::Replay replay(path);
  std::string replayed;
  while (const auto frame = replay.next()) replayed += frame->json();
  EXPECT_EQ(replayed + replay.summary().json(), live);
  EXPECT_EQ(
      Session::Replay(path, {.peak_bytes_per_second = 300e9, .threshold = 0.3}).summary().json(),
      run("report --json --summary --peak 300 --threshold 0.3 " + path).out);
}

TEST_F(Sessions, OtherToolsLogsReplayToo) {
  const std::string perf =
      directory.write("perf", "1.0,7,,cycles,1000,100.00,,\n2.0,5,,cycles,1000,100.00,,\n");
  EXPECT_EQ(Session::Replay(perf).summary().find("events", "cycles").value, 12);
  const std::string dmon =
      directory.write("dmon", "#Entity NVLTX NVLRX\nID\nGPU 0 30 4\nGPU 1 12 4\n");
  const Session::Frame timed = Session::Replay(dmon, {.interval_seconds = 2}).summary();
  EXPECT_EQ(timed.find("nvlink", "tx_bytes").value, 84);
  const Session::Frame untimed = Session::Replay(dmon).summary();
  EXPECT_EQ(untimed.find("nvlink", "tx_bytes").per_second, 42);
  EXPECT_FALSE(untimed.find("nvlink", "tx_bytes").partial);
}

TEST_F(Sessions, AShortStepIsExactFromCountersAndEstimatedFromRates) {
  Session counted = open({.gpus = {0}});
  after(1, counted);
  const Session::Frame step = after(0.001, counted);
  EXPECT_EQ(step.find("dram", "bytes").value, 120e6);
  EXPECT_NEAR(step.find("nvlink", "tx_bytes").value.value_or(0), 12 * 10240e3, 12 * 1024);
  EXPECT_EQ(step.find("nvlink", "tx_bytes").method, Session::Method::counted);

  play(
      "h100",
      R"("traffic": [{"tx": 1048576}], "faults": [{"kind": "fail", "call": "nvmlDeviceGetFieldValues", "code": 3}])");
  Session from_rates = open({.sources = {"nvlink"}, .gpus = {0}});
  EXPECT_THAT(after(0.01, from_rates).find("nvlink", "tx_bytes").reason, HasSubstr("100 ms"));
  EXPECT_EQ(after(1, from_rates).find("nvlink", "tx_bytes").method, Session::Method::counted);
  const Session::Value repeated = after(0.01, from_rates).find("nvlink", "tx_bytes");
  EXPECT_EQ(repeated.method, Session::Method::estimated);
  EXPECT_NEAR(repeated.per_second.value_or(0), 18 * 1048576, 1);
}

TEST_F(Sessions, HourlyStepsKeepAmdsCountersGoingAndOneThatStuckIsNoFigure) {
  kernel.files = x86_machine(
      {.vendor = "AuthenticAMD", .family = 25, .model = 0x11, .sockets = 1, .boxes = 0});
  add_pmu(kernel.files, "amd_umc_0", 13, {{"cpumask", "0"}});
  kernel.highest_count = 0x1p48 - 1;
  kernel.rate_of = [](const auto&) { return Rate{5e8}; };
  Session session = open({.sources = {"dram"}});
  for (int hour = 0; hour < 200; ++hour)
    ASSERT_EQ(after(3600, session).find("dram", "read_bytes").value, 32e9 * 3600);
  EXPECT_EQ(after(200 * 3600, session).find("dram", "read_bytes").value, std::nullopt);
}

TEST_F(Sessions, AForkedChildLeavesItsParentsSessionAlone) {
  auto session = std::make_unique<Session>(open({.recording = path}));
  after(1, *session);
  const pid_t child = fork();
  if (child == 0) {
    const auto step = [&] { session->step(); };
    const bool is_refused = testing::Matches(throws(ErrorKind::bad_input, "forked"))(step);
    session.reset();
    _exit(is_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  after(1, *session);
  session->finish();
  EXPECT_EQ(Session::Replay(path).summary().json(), session->summary().json());
}

TEST_F(Sessions, AFullFileCostsOnlyTheRecordingAndRaisesNoSignal) {
  EXPECT_THAT([&] { open({.recording = "/dev/full", .replace_recording = true}); },
              throws(ErrorKind::failed, "No space"));
  Session session = open({.sources = {"dram"}, .recording = path});
  after(1, session);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{static_cast<rlim_t>(std::filesystem::file_size(path)), usual.rlim_max};
  const auto old_action = std::signal(SIGXFSZ, SIG_DFL);
  setrlimit(RLIMIT_FSIZE, &tight);
  const Session::Frame step = after(1, session);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, old_action);
  EXPECT_EQ(step.find("dram", "bytes").value, 120e9);
  EXPECT_THAT([&] { session.finish(); }, throws(ErrorKind::failed, "too large"));
  EXPECT_EQ(Session::Replay(path).summary().findings.at(0).code, "recording_cut");
}

TEST_F(Sessions, FromCWhatIsUnknownIsNanAndAFailureIsAStatus) {
  {
    Session session = open({.sources = {"dram"}, .recording = path, .label = "mine"});
    after(2, session);
  }
  bytelane_session* session = nullptr;
  const bytelane_frame* frame = nullptr;
  bytelane_value value{};
  const std::array<const char*, 2> metrics{"twice=2 * seconds", nullptr};
  const bytelane_session_options options{.metrics = metrics.data()};
  ASSERT_EQ(bytelane_session_replay(&session, path.c_str(), &options), BYTELANE_OK);
  ASSERT_EQ(bytelane_session_step(session, &frame), BYTELANE_OK);
  EXPECT_STREQ(frame->label, "mine");
  ASSERT_EQ(frame->row_count, 16U);
  EXPECT_EQ(frame->rows[15].values[0].value, 4);
  const bytelane_row& channel = frame->rows[14];
  ASSERT_EQ(channel.label_count, 2U);
  EXPECT_STREQ(channel.labels[1].value, "uncore_imc_5");
  EXPECT_EQ(channel.values[1].value, 20e9);
  EXPECT_TRUE(std::isnan(channel.limit_per_second));
  EXPECT_EQ(bytelane_frame_find(frame, "dram", "bytes", "socket 0", &value), BYTELANE_OK);
  EXPECT_EQ(value.per_second, 60e9);
  EXPECT_STREQ(value.method, "counted");
  EXPECT_EQ(bytelane_frame_find(frame, "ram", "bytes", nullptr, &value), BYTELANE_BAD_INPUT);
  EXPECT_THAT(bytelane_error_cause(), HasSubstr("no source 'ram'"));
  EXPECT_TRUE(std::isnan(value.value));
  EXPECT_EQ(bytelane_frame_find(frame, "nvlink", "tx_bytes", nullptr, &value), BYTELANE_OK);
  EXPECT_TRUE(std::isnan(value.value) && std::isnan(value.per_second) && !value.measured);
  EXPECT_EQ(bytelane_session_step(session, &frame), BYTELANE_OK);
  EXPECT_EQ(frame, nullptr);
  EXPECT_EQ(bytelane_frame_find(frame, "dram", "bytes", nullptr, &value), BYTELANE_BAD_INPUT);

  ASSERT_EQ(bytelane_session_summary(session, &frame), BYTELANE_OK);
  EXPECT_STREQ(frame->findings[frame->finding_count - 1].code, "no_limit");
  char* json = nullptr;
  ASSERT_EQ(bytelane_frame_text(frame, BYTELANE_JSON, &json), BYTELANE_OK);
  EXPECT_EQ(json, run("report --json --summary --metric twice=2*seconds " + path).out);
  std::free(json);  // NOLINT(*-no-malloc): as C does
  EXPECT_EQ(bytelane_session_close(session), BYTELANE_OK);

  const bytelane_session_options wrong{.gpus = "first"};
  EXPECT_EQ(bytelane_session_open(&session, &wrong), BYTELANE_BAD_INPUT);
  EXPECT_EQ(bytelane_session_step(session, &frame), BYTELANE_BAD_INPUT);
  EXPECT_EQ(bytelane_session_close(session), BYTELANE_OK);
}

}  // namespace
}  // namespace bytelane::test
