#include "fake_nvml/api.hpp"
#include "support/fake_gpus.hpp"

namespace bytelane::test {
namespace {

class Nvlink : public OnFakeGpus {
 public:
  Json summary(const std::string& options = {}) {
    const Outcome outcome = run("nvlink --json --duration 6 " + options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.last();
  }
};

struct LinkedMachine {
  const char* name;
  const char* options;
  const char* source;
  int gpus;
  int active_links;
  double nominal;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): as GoogleTest has it
class NvlinkOn : public Nvlink, public testing::WithParamInterface<LinkedMachine> {
 public:
  Json summary_at(double share) {
    const double rate = share * GetParam().nominal;
    play(GetParam().name, fmt::format(R"("traffic": [{{"tx": {}, "rx": {}}}])", rate, rate / 2));
    return summary(GetParam().options);
  }
};

INSTANTIATE_TEST_SUITE_P(Machines, NvlinkOn,
                         testing::Values(LinkedMachine{"a100", "", "nvml", 8, 12, 25e9},
                                         LinkedMachine{"h100", "", "nvml", 8, 18, 25e9},
                                         LinkedMachine{"h100", "--source gpm", "gpm", 8, 18, 25e9},
                                         LinkedMachine{"h100_pcie", "", "nvml", 4, 12, 25e9},
                                         LinkedMachine{"b200", "", "nvml-bytes", 8, 18, 50e9},
                                         LinkedMachine{"b200", "--source gpm", "gpm", 8, 18, 50e9},
                                         LinkedMachine{"rtx3090", "", "nvml", 2, 4, 14.062e9}));

TEST_P(NvlinkOn, RatesAndLimitsMatchTheScript) {
  const LinkedMachine& machine = GetParam();
  const Json frame = summary_at(0.4);
  const double rate = 0.4 * machine.nominal;
  for (int gpu = 0; gpu < machine.gpus; ++gpu) {
    const Json total = link_row(frame, gpu);
    EXPECT_EQ(total["source"], machine.source);
    EXPECT_EQ(total["status"], "OK");
    EXPECT_NEAR(number(total["tx_bytes"]) / (6 * rate * machine.active_links), 1, 1e-4);
    EXPECT_EQ(total["limit_bytes_per_second"], machine.nominal * machine.active_links);
    const Json link = link_row(frame, gpu, 1);
    EXPECT_NEAR(number(link["tx_bytes_per_second"]) / rate, 1, 1e-4);
    EXPECT_NEAR(number(link["rx_utilization"]), 0.2, 1e-4);
  }
  for (const Json& finding : frame["findings"]) EXPECT_EQ(finding["code"], "wire_estimated");
}

TEST_P(NvlinkOn, NoTrafficIsIdle) { EXPECT_EQ(link_row(summary_at(0), 1)["status"], "IDLE"); }

TEST_P(NvlinkOn, AnAllReduceAt77PercentIsHigh) {
  const Json frame = summary_at(0.77);
  EXPECT_EQ(link_row(frame, 1)["status"], "HIGH");
  EXPECT_EQ(link_row(frame, 1, 0)["status"], "HIGH");
  const bool has_raw = std::string(GetParam().source) == "nvml";
  EXPECT_EQ(link_row(frame, 1)["wire_method"], has_raw ? "counted" : "estimated");
  EXPECT_EQ(findings_with(frame, "wire_estimated").size(), has_raw ? 0U : 1U);
  EXPECT_EQ(std::ssize(findings_with(frame, "link_saturated")), GetParam().gpus);
}

TEST_F(Nvlink, ByDefaultPrintsTenSecondsWithOneCallForEachGpuAndTick) {
  play("h100");
  const auto lines = run("nvlink --json --by gpu").lines();
  const long calls = fake_nvml::fake_nvml_field_calls(3);
  ASSERT_EQ(lines.size(), 11U);
  EXPECT_EQ(lines[0]["nvlink"].size(), 8U * 19);
  EXPECT_EQ(lines[9]["time_seconds"], 10);
  run("nvlink --duration 15");
  EXPECT_EQ(fake_nvml::fake_nvml_field_calls(3), calls + 5);
}

// Fields 138 and 140 rise by 19,531,250 and 23,437,500 KiB in two seconds.
TEST_F(Nvlink, KeepsPayloadAndRawApart) {
  play("h100", R"("overhead": 1.2, "traffic": [{"tx": 10e9}])");
  const Json link = link_row(summary("--interval 2"), 0, 0);
  EXPECT_NEAR(number(link["tx_bytes_per_second"]), 10e9, 1e3);
  EXPECT_NEAR(number(link["tx_wire_bytes_per_second"]), 12e9, 1e3);
  EXPECT_NEAR(number(link["tx_wire_utilization"]), 12 / 26.562, 1e-6);
}

TEST_F(Nvlink, LinksThatAreDownLeaveTheLimit) {
  play("a100", R"("traffic": [{"tx": 20e9, "rx": 20e9}],
                  "faults": [{"kind": "down", "gpus": [1], "links": [4, 5]}])");
  const Json frame = summary();
  EXPECT_NEAR(number(link_row(frame, 0)["tx_bytes_per_second"]), 240e9, 1e5);
  EXPECT_EQ(link_row(frame, 0)["limit_bytes_per_second"], 300e9);
  EXPECT_NEAR(number(link_row(frame, 1)["tx_bytes_per_second"]), 200e9, 1e5);
  EXPECT_EQ(link_row(frame, 1)["limit_bytes_per_second"], 250e9);
  EXPECT_EQ(link_row(frame, 1, 4)["status"], "DOWN");
  EXPECT_TRUE(link_row(frame, 1, 4).at("tx_bytes").is_null());
  EXPECT_EQ(row_with(frame["findings"], {{"code", "link_down"}})["where"], "GPU 1 links 4-5");
  EXPECT_EQ(run("nvlink --fail-on error --gpu 1").status, 4);
  EXPECT_EQ(run("nvlink --fail-on error --gpu 0").status, 0);
}

TEST_F(Nvlink, UnusedPortsAndSleepingLinksAreNoFault) {
  play("h100_pcie", R"("faults": [{"kind": "asleep", "gpus": [0], "links": [0]}])");
  const Json frame = summary("--fail-on warning");
  EXPECT_EQ(link_row(frame, 0, 2)["status"], "DOWN");
  EXPECT_EQ(link_row(frame, 0, 0)["status"], "IDLE");
}

TEST_F(Nvlink, EachEpisodeHasItsStartAndDuration) {
  play("h100", R"("traffic": [{"tx": 5e9, "rx": 5e9},
                              {"gpus": [0], "from": 1, "until": 3, "tx": 15e9, "rx": 15e9},
                              {"gpus": [0], "from": 5, "tx": 15e9, "rx": 15e9}],
                  "faults": [{"kind": "down", "gpus": [2], "links": [7], "from": 1.5, "until": 3.5},
                             {"kind": "errors", "gpus": [3], "links": [1], "from": 4,
                              "per_second": 50}])");
  const Json frame = summary();
  const auto saturated = findings_with(frame, "link_saturated");
  ASSERT_EQ(saturated.size(), 2U);
  EXPECT_EQ(saturated[0]["start_seconds"], 1);
  EXPECT_EQ(saturated[0]["duration_seconds"], 2);
  EXPECT_EQ(saturated[1]["start_seconds"], 5);
  EXPECT_EQ(row_with(frame["findings"], {{"code", "link_down"}})["where"], "GPU 2 link 7");
  EXPECT_EQ(row_with(frame["findings"], {{"code", "link_errors"}})["start_seconds"], 4);
  EXPECT_EQ(link_row(frame, 3, 1)["errors"], 200);
  const Json link = link_row(frame, 0, 0);
  EXPECT_NEAR(number(link["tx_bytes_per_second"]), 12.5e9, 1e4);
  EXPECT_NEAR(number(link["tx_p95_bytes_per_second"]), 20e9, 0.2e9);
  EXPECT_NEAR(number(link["tx_peak_bytes_per_second"]), 20e9, 1e4);
}

TEST_F(Nvlink, SeesErrorsOnEveryGeneration) {
  for (const char* machine : {"a100", "h100", "b200"}) {
    play(machine, R"("faults": [{"kind": "errors", "gpus": [1], "links": [2], "per_second": 5}])");
    EXPECT_EQ(row_with(summary()["findings"], {{"code", "link_errors"}})["where"], "GPU 1 link 2");
  }
}

TEST_F(Nvlink, FindsALinkFarUnderItsSiblingsAndOneWayTraffic) {
  play("rtx3090", R"("traffic": [{"gpus": [0], "links": [0, 1, 2], "tx": 8e9, "rx": 8e9},
                                 {"gpus": [0], "links": [3], "tx": 1.6e9, "rx": 1.6e9},
                                 {"gpus": [1], "tx": 8e9, "rx": 0.1e9}])");
  const Json findings = summary()["findings"];
  EXPECT_EQ(row_with(findings, {{"code", "link_underused"}, {"severity", "warning"}})["where"],
            "GPU 0 link 3");
  EXPECT_EQ(row_with(findings, {{"code", "link_asymmetric"}})["where"], "GPU 1 links 0-3");
}

TEST_F(Nvlink, ThresholdsCanBeSet) {
  play("rtx3090", R"("traffic": [{"tx": 4e9, "rx": 4e9}])");
  EXPECT_EQ(link_row(summary("--threshold 30%"), 0)["status"], "HIGH");
  EXPECT_EQ(findings_with(summary("--low-threshold 0.4"), "link_underused").size(), 2U);
  EXPECT_EQ(summary()["findings"].size(), 0U);
}

TEST_F(Nvlink, ALostGpuOrAResetCostsOnlyItsOwnRows) {
  play("a100", R"("traffic": [{"tx": 10e9, "rx": 10e9}],
                  "faults": [{"kind": "lost", "gpus": [1], "from": 2.5},
                             {"kind": "reset", "gpus": [2], "from": 3.5}])");
  const auto lines = run("nvlink --json --duration 6").lines();
  EXPECT_THAT(text(link_row(lines[3], 1)["unavailable"]), HasSubstr("fallen off the bus"));
  EXPECT_TRUE(link_row(lines[3], 1, 0).at("tx_bytes_per_second").is_null());
  EXPECT_EQ(link_row(lines[3], 2)["status"], "UNKNOWN");
  EXPECT_NEAR(number(link_row(lines[3], 0)["tx_bytes_per_second"]), 120e9, 1e5);
  EXPECT_NEAR(number(link_row(lines[4], 2)["tx_bytes_per_second"]), 120e9, 1e5);
  EXPECT_EQ(link_row(lines[6], 2)["partial"], true);
  EXPECT_NEAR(number(link_row(lines[6], 2)["tx_bytes_per_second"]), 120e9, 1e5);
  EXPECT_EQ(row_with(lines[6]["findings"], {{"code", "gpu_lost"}})["where"], "GPU 1");
  EXPECT_EQ(findings_with(lines[6], "link_down").size(), 0U);
}

TEST_F(Nvlink, MeansStayRightWhenLinksComeGoAndRestart) {
  play("a100", R"("traffic": [{"tx": 20.5e9}],
                  "faults": [{"kind": "down", "gpus": [0], "links": [3], "until": 0.7},
                             {"kind": "down", "gpus": [1], "links": [3], "from": 1.2},
                             {"kind": "reset", "gpus": [2], "links": [0, 1, 2, 3, 4], "from": 1.5}])");
  const auto lines = run("nvlink --json --duration 3").lines();
  EXPECT_NEAR(number(link_row(lines[2], 0)["tx_utilization"]), 0.82, 1e-6);
  EXPECT_EQ(link_row(lines[1], 1)["partial"], true);
  EXPECT_EQ(link_row(lines[3], 1, 3)["status"], "DOWN");
  EXPECT_NEAR(number(link_row(lines[3], 1, 3)["tx_bytes_per_second"]), 20.5e9, 1e5);
  EXPECT_NEAR(number(link_row(lines[3], 2)["tx_bytes_per_second"]), 246e9, 1e5);
}

TEST_F(Nvlink, AHealthCheckSeesFaultsWhereItCannotSeeTraffic) {
  play("v100", R"("faults": [{"kind": "errors", "gpus": [1], "per_second": 100}])");
  EXPECT_EQ(run("nvlink --fail-on warning").status, 4);
  EXPECT_EQ(run("nvlink --fail-on warning --gpu 0").status, 3);
}

TEST_F(Nvlink, AGpuLostBeforeTheStartFailsAHealthCheck) {
  play("a100", R"("faults": [{"kind": "lost", "gpus": [5]}])");
  const Outcome outcome = run("nvlink --json --fail-on error");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_EQ(link_row(outcome.last(), 5)["status"], "UNKNOWN");
}

TEST_F(Nvlink, EachBlockerHasItsOwnMessageThereAndInDoctor) {
  const auto expect_blocked = [&](const char* cause) {
    const Outcome outcome = run("nvlink");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_THAT(run("nvlink --json").last()["findings"].dump(), HasSubstr(cause));
    kernel.step_per_clock_read = std::chrono::microseconds(100);
    EXPECT_THAT(text(source_row(run("doctor --json").last(), "nvlink")["cause"]), HasSubstr(cause));
    kernel.step_per_clock_read = {};
  };
  for (const auto& [machine, script, cause] : std::vector<std::array<const char*, 3>>{
           {"a100", R"("init_error": 9)", "driver is not loaded"},
           {"a100", R"("init_error": 18)", "differ in version"},
           {"a100", R"("init_error": 4)", "no permission to use"},
           {"a100", R"("no_permission": true)", "no permission to read"},
           {"a100", R"("mig": [0, 1, 2, 3, 4, 5, 6, 7])", "MIG mode"},
           {"rtx3090", R"("faults": [{"kind": "down"}])", "NVLinks is active"},
           {"t4", "", "T4 has no NVLink"},
           {"none", "", "finds no GPU"},
           {"v100", "", "no traffic counters"}}) {
    play(machine, script);
    expect_blocked(cause);
  }
  nvml_library = "/nonexistent/libnvidia-ml.so.1";
  expect_blocked("cannot be loaded");
}

TEST_F(Nvlink, OneGpuInMigModeLeavesTheOthersAndIsNoFault) {
  play("a100", R"("mig": [3])");
  const Json frame = summary("--fail-on warning");
  EXPECT_THAT(text(link_row(frame, 3)["unavailable"]), HasSubstr("MIG"));
  EXPECT_EQ(link_row(frame, 4)["status"], "IDLE");
}

TEST_F(Nvlink, RefusesBadRequests) {
  play("a100");
  for (const char* options : {"--gpu 8", "--threshold 80", "--source x", "--fail-on x", "--by x",
                              "--topology --verify", "--link-speed 0", "--low-threshold 0.9"}) {
    EXPECT_EQ(run(std::string("nvlink ") + options).status, 2) << options;
  }
  EXPECT_THAT(run("nvlink --source gpm").err, HasSubstr("has no gpm counters"));
}

TEST_F(Nvlink, TableAndCsvShowTheRows) {
  play("rtx3090", R"("traffic": [{"tx": 11e9, "rx": 7e9}])");
  EXPECT_THAT(run("nvlink --duration 1").out,
              testing::ContainsRegex("1.000 +1 +3 +11.00 +7.00 +78% +50% +98% +HIGH"));
  EXPECT_THAT(run("nvlink --duration 1 --by gpu").out, Not(HasSubstr("11.00")));
  EXPECT_THAT(run("nvlink --duration 1 --format csv").out, HasSubstr(",1,3,nvml,"));
}

TEST_F(Nvlink, TopologyIsTheMatrixWithPeersVersionsAndSpeeds) {
  const auto gpu_0_of = [&](const char* machine) {
    play(machine);
    return run("nvlink --topology --json").last()["gpus"][0];
  };
  EXPECT_EQ(gpu_0_of("v100")["connections"],
            Json::array({"X", "NV1", "NV1", "NV2", "NV2", "SYS", "SYS", "SYS"}));
  EXPECT_EQ(gpu_0_of("h100_pcie")["connections"], Json::array({"X", "NV12", "SYS", "SYS"}));
  EXPECT_EQ(gpu_0_of("b200")["connections"][7], "NV18");
  EXPECT_EQ(gpu_0_of("rtx3090")["links"][0]["peer_gpu"], 1);
  const Json link = gpu_0_of("a100")["links"][11];
  EXPECT_EQ(link["version"], "3.1");
  EXPECT_EQ(link["peer"], "switch");
  EXPECT_EQ(link["speed_bytes_per_second"], 25e9);
  EXPECT_THAT(run("nvlink --topology").out, testing::ContainsRegex("0-11 +switch +3.1 +25 "));
}

}  // namespace
}  // namespace bytelane::test
