#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "events/arm_cores.hpp"
#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

using namespace std::string_literals;

class Arm : public OnFakeKernel {
 public:
  Arm() {
    kernel.files = cortex_a7();
    kernel.step_per_clock_read = std::chrono::microseconds(100);
  }
  void remove_files_with(const std::string& part) {
    std::erase_if(kernel.files, [&](const auto& file) { return contains(file.first, part); });
  }
  // Device-tree strings end in a zero byte.
  void set_property(const std::string& path, const std::string& value) {
    kernel.files["/sys/firmware/devicetree/base" + path] = value + '\0';
  }
  void become_a9() {
    kernel.files = cortex_a9();
    kernel.errno_of = [this](const PerfRequest& request) {
      if (is_ordinary_user && !request.code.exclude.kernel) return EACCES;
      return request.code.type != 1 && request.code.exclude != Exclusions{} ? EINVAL : 0;
    };
  }
  Json core_counters() { return source_row(run("doctor --json").last(), "core_counters"); }
  Json counted(const std::string& event) {
    return event_row(run("stat --json -e faults," + event + " -- true").last(), event);
  }

  bool is_ordinary_user = false;
};

TEST_F(Arm, ListDescribesTheThirtyEventsOfACortexA7) {
  const Json events = run("list --json armv7_cortex_a7/").last()["events"];
  std::set<std::string> descriptions;
  for (const auto& event : events) {
    EXPECT_THAT(text(event["description"]), Not(HasSubstr("The kernel's name")));
    descriptions.insert(text(event["description"]));
  }
  EXPECT_EQ(events.size(), 30U);
  EXPECT_EQ(descriptions.size(), 30U);
}

TEST_F(Arm, AnOldKernelGetsTheSameEventsFromOurTable) {
  const Json modern = run("list --json armv7_cortex_a7/").last()["events"];
  remove_files_with("/events/");
  remove_files_with("/format/");
  const Json old = run("list --json armv7_cortex_a7/").last()["events"];
  EXPECT_THAT(std::vector<Json>(old),
              testing::UnorderedElementsAreArray(std::vector<Json>(modern)));

  remove_files_with("armv7_cortex_a7");
  add_pmu(kernel.files, "ARMv7 Cortex-A7", 4, {});
  EXPECT_EQ(counters_for("-e l2d_cache_wb -- true").at(0)["config"], "0x18");
  EXPECT_EQ(counters_for("-e armv7_cortex_a7/l2d_cache_wb/ -- true").at(0)["config"], "0x18");
  EXPECT_EQ(run("list --json l2d_cache_wb").last()["events"][0]["name"],
            "armv7_cortex_a7/l2d_cache_wb/");
}

TEST_F(Arm, AnEventThatTheCoreLacksIsNotAZero) {
  EXPECT_THAT(text(counted("inst_spec")["unavailable"]), HasSubstr("Cortex-A7 does not implement"));
  become_a9();
  EXPECT_THAT(text(counted("armv7_cortex_a9/inst_retired/")["unavailable"]),
              HasSubstr("inst_renamed"));
  EXPECT_THAT(text(counted("bus_cycles")["unavailable"]), HasSubstr("does not list"));
  EXPECT_EQ(counters_for("-e inst_renamed -- true").at(0)["config"], "0x68");
  EXPECT_EQ(counters_for("-e armv7_cortex_a9/event=8/ -- true").at(0)["config"], "0x8");
}

TEST_F(Arm, ACortexA9ExplainsWhyItRefusesModes) {
  become_a9();
  for (const char* event : {"cycles:u", "instructions:k"}) {
    EXPECT_THAT(text(counted(event)["unavailable"]),
                HasSubstr("cannot tell user space from the kernel"));
  }
  EXPECT_EQ(run("bench cycles --json").last()["mode"], "all");
  is_ordinary_user = true;
  become_ordinary_user(kernel.files, 2);
  EXPECT_THAT(text(counted("cycles")["unavailable"]),
              testing::AllOf(HasSubstr("Cortex-A9"), HasSubstr("perf_event_paranoid is 2")));
  EXPECT_THAT(text(core_counters()["cause"]), HasSubstr("perf_event_paranoid is 2"));
}

TEST_F(Arm, DoctorPrintsTheCoresOwnNode) {
  kernel.errno_of = [](const auto& request) { return request.code.type == 1 ? 0 : ENOENT; };
  for (const auto& [files, compatible] : {std::pair{cortex_a7(), "a7"},
                                          {cortex_a9(), "a9"},
                                          {big_little(), "a55"},
                                          {big_little(), "a76"}}) {
    kernel.files = files;
    remove_files_with("devices/armv");
    set_property("/soc/pmu@1000/compatible", "rockchip,rk3288-pmu");  // manages power
    const std::string fix = text(core_counters()["fix"]);
    EXPECT_THAT(fix, HasSubstr(fmt::format("compatible = \"arm,cortex-{}-pmu\"", compatible)));
    EXPECT_THAT(fix, HasSubstr("must come from the SoC's manual"));
  }
}

TEST_F(Arm, DoctorFindsANodeThatIsOffOrUnclaimed) {
  kernel.errno_of = [](const auto& request) { return request.code.type == 1 ? 0 : ENOENT; };
  remove_files_with("devices/armv");
  set_property("/bus/monitor/compatible", "vendor,own\0arm,cortex-a7-pmu"s);
  EXPECT_THAT(text(core_counters()["cause"]), HasSubstr("/bus/monitor has no interrupt"));
  set_property("/bus/monitor/interrupts-extended", "\0\0\0"s);
  EXPECT_THAT(text(core_counters()["fix"]), HasSubstr("CONFIG_ARM_PMU"));
  set_property("/bus/status", "disabled");
  EXPECT_THAT(text(core_counters()["cause"]), HasSubstr("is disabled"));
  EXPECT_THAT(text(core_counters()["fix"]), HasSubstr("status = \"okay\" in /bus,"));
}

TEST_F(Arm, DoctorNoticesCpusThatThePmuLeavesOut) {
  set_property("/pmu/compatible", "arm,cortex-a7-pmu");
  set_property("/pmu/interrupts", "\0\0\0"s);
  EXPECT_EQ(core_counters()["limits"], Json::array());
  kernel.files["/sys/bus/event_source/devices/armv7_cortex_a7/cpus"] = "0\n";
  const Json limit = core_counters()["limits"].at(0);
  EXPECT_THAT(text(limit["cause"]), HasSubstr("nothing is counted on CPU 1"));
  EXPECT_THAT(text(limit["fix"]), HasSubstr("interrupt-affinity = <&cpu0>, <&cpu1>"));
}

TEST(ArmTable, AgreesWithArmsOwnEventLists) {
  for (const std::string name : {"a7", "a9"}) {
    const auto path = fmt::format("{}/arm-data/cortex-{}.json", BYTELANE_TEST_DATA, name);
    if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is not there";
    const Json events = Json::parse(content_of(path))["events"];
    const ArmCore& core = *arm_core_of_pmu("armv7_cortex_" + name);
    for (const auto& event : core.common_events) {
      // Arm's file for the A9 leaves out cycles, which its manual and the kernel both list.
      if (core.lacks.contains(event.name) || event.name == "cpu_cycles") continue;
      EXPECT_EQ(lower_case(text(row_with(events, {{"code", event.code}})["name"])), event.name);
    }
    for (const auto& event : core.own_events) {
      EXPECT_EQ(row_with(events, {{"code", event.code}})["code"], event.code);
    }
  }
}

}  // namespace
}  // namespace bytelane::test
