#include "events/event_file.hpp"

#include "events/resolver.hpp"
#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

class EventFile : public OnFakeKernel {
 public:
  [[nodiscard]] std::string option_for(const std::string& content) const {
    return "--event-file " + directory.write("events.json", content);
  }
};

constexpr auto intel_sample = R"({"Header": {"Info": "Events for Some Lake"}, "Events": [
  {"EventName": "STALLS.ANY", "EventCode": "0xA3", "UMask": "0x04", "CounterMask": "4", "Invert": "1"},
  {"EventName": "OCR.FAR", "EventCode": "0xB7, 0xBB", "UMask": "0x01", "MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x3FBFC007F7"},
  {"EventName": "CPU_CLK_UNHALTED.CORE", "EventCode": "0x00", "UMask": "0x02", "Counter": "Fixed counter 1"},
  {"EventName": "UNC_M_TICKS", "Unit": "iMC", "EventCode": "0x00", "UMask": "0x01", "Counter": "FIXED"},
  {"EventName": "UNC_M_WIDE", "Unit": "iMC", "EventCode": "0x35", "UMask": "0x01", "UMaskExt": "0xC8"},
  {"EventName": "UNC_CHA_X", "Unit": "CHA", "EventCode": "0x35", "UMask": "0x11", "Filter": "Filter1", "FILTER_VALUE": "0x4b433"}
]})";

TEST_F(EventFile, IntelsFieldsBecomeTheKernelsTerms) {
  add_imc(kernel.files, "uncore_cha_0", 40, "0,20");
  const auto code = [&](const std::string& name) {
    const Json counter = counters_for(option_for(intel_sample) + " -e " + name + " -- true").at(0);
    return text(counter["config"]) + " " + text(counter["config1"]);
  };
  EXPECT_EQ(code("stalls.any"), "0x48004a3 0x0");
  EXPECT_EQ(code("OCR.FAR"), "0x1b7 0x3fbfc007f7");
  EXPECT_EQ(code("CPU_CLK_UNHALTED.CORE"), "0x3c 0x0");
  EXPECT_EQ(code("UNC_M_TICKS"), "0xff 0x0");
  EXPECT_EQ(code("UNC_CHA_X"), "0x1135 0x4b43300000000");
  EXPECT_THAT(run("stat -e UNC_M_WIDE " + option_for(intel_sample)).err, HasSubstr("too large"));
  kernel.files["/sys/bus/event_source/devices/uncore_imc_0/format/umask"] = "config:8-15,32-55";
  EXPECT_EQ(code("uncore_imc_0/UNC_M_WIDE/"), "0xc800000135 0x0");
}

TEST_F(EventFile, TheFilesCpuIsShownBesideOurs) {
  const Json summary =
      run("stat --json -e STALLS.ANY " + option_for(intel_sample) + " -- true").last();
  EXPECT_THAT(text(summary["findings"].at(0)["evidence"]),
              HasSubstr("Some Lake\", and this is Test CPU"));
}

TEST_F(EventFile, WindowsEncodingsReadLikeTheCleanFile) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : std::string_view(intel_sample)) utf16 += {letter, '\0'};
  for (const auto& content : {utf16, std::string("\xef\xbb\xbf\r\n") + intel_sample}) {
    EXPECT_EQ(counters_for(option_for(content) + " -e STALLS.ANY -- true").at(0)["config"],
              "0x48004a3");
  }
}

TEST_F(EventFile, BadFilesAreRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"<!DOCTYPE html>", "is a web page"},
      {"{\n\"Events\": [", "line 2"},
      {R"({"Metrics": []})", "holds no events"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "nested more than 16 deep"},
      {R"([{"EventName": "A", "EventCode": "0xZZ"}])", "event A: its EventCode is '0xZZ'"},
      {R"([{"EventName": "A"}])", "event A: it has no EventCode"},
      {R"({"events": [{"name": "B", "code": -1}]})", "event B: its code is not a number"},
  };
  for (const auto& [content, message] : cases) {
    const Outcome outcome = run("list " + option_for(content));
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(run("list --event-file /nonexistent").err, HasSubstr("No such file"));
}

TEST_F(EventFile, CodesOfAnotherCoreAreNotCounted) {
  const std::string arm =
      R"({"cpuid": "0x41d0b", "cpu": "Cortex-A76", "events": [{"name": "OP_SPEC", "code": 59}]})";
  EXPECT_THAT(run("stat -e OP_SPEC " + option_for(arm)).err, HasSubstr("for Arm's Cortex-A76"));
  kernel.files = big_little();
  EXPECT_EQ(
      row_with(counters_for(option_for(arm) + " -e op_spec -- true"), {{"config", "0x3b"}})["pmu"],
      "armv8_cortex_a76");
  EXPECT_THAT(run("stat -e OCR.FAR " + option_for(intel_sample)).err, HasSubstr("is Intel's"));
  kernel.files = alder_lake();
  EXPECT_THAT(run("stat -e OCR.FAR " + option_for(intel_sample)).err, HasSubstr("name the PMU"));
  EXPECT_EQ(counters_for(option_for(intel_sample) + " -e cpu_atom/OCR.FAR/ -- true").at(0)["type"],
            10);
}

class PublishedFiles : public OnFakeKernel {
 public:
  void SetUp() override {
    if (!std::filesystem::exists(path(""))) GTEST_SKIP() << "no vendor files in " << path("");
  }
  static std::string path(const std::string& name) { return BYTELANE_TEST_DATA "/" + name; }

  // The names that resolve without Intel's file, but to another code than the file's.
  std::vector<std::string> disagreements(const std::string& platform, int model, int& compared) {
    kernel.files = x86_machine({.model = model, .boxes = 1});
    const Machine machine(kernel);
    const Resolver ours(machine);
    const Json file = Json::parse(content_of(path("intel-perfmon/unc_m/" + platform + ".json")));
    std::map<std::string, std::uint64_t> published;
    for (const auto& event : file["Events"]) {
      const auto hex = [&](const char* key) { return parse_hex(text(event[key])).value(); };
      published[event["EventName"]] =
          event["Counter"] == "FIXED" ? 0xff : hex("EventCode") | (hex("UMask") << 8U);
    }
    std::vector<std::string> names;
    for (const auto& event : ours.vendor_events()) {
      if (!published.contains(event.name)) continue;
      ++compared;
      if (ours.resolve(event.name).bindings.at(0).code.config != published[event.name]) {
        names.push_back(event.name);
      }
    }
    return names;
  }
};

TEST_F(PublishedFiles, OurMemoryControllerCodesAreIntels) {
  for (const auto& [platform, model] :
       {std::pair{"JKT", 0x2d}, {"IVT", 0x3e}, {"HSX", 0x3f}, {"BDX", 0x4f}, {"SKX", 0x55}}) {
    int compared = 0;
    // libpfm counts the DRAM clock on the fixed counter, and Intel on a general one.
    EXPECT_THAT(disagreements(platform, model, compared), testing::IsSubsetOf({"UNC_M_CLOCKTICKS"}))
        << platform;
    EXPECT_GE(compared, model == 0x2d ? 10 : 140) << platform;
  }
}

TEST_F(PublishedFiles, EveryFileLoads) {
  const Machine machine(kernel);
  int files = 0;
  for (const char* folder : {"intel-perfmon/unc_m", "arm-data"}) {
    for (const auto& entry : std::filesystem::directory_iterator(path(folder))) {
      if (entry.path().extension() != ".json") continue;
      EXPECT_GT(parse_event_file(machine, "file", content_of(entry.path())).size(), 10U)
          << entry.path();
      ++files;
    }
  }
  EXPECT_GE(files, 12);
}

TEST_F(PublishedFiles, TheirNamesResolve) {
  const Json intel =
      counters_for("-e unc_m_clockticks_f --event-file " + path("intel-perfmon/unc_m/SKX.json"));
  EXPECT_EQ(intel.at(0)["config"], "0xff");
  kernel.files = cortex_a7();
  const Json arm =
      counters_for("-e l2d_cache_wb --event-file " + path("arm-data/cortex-a7.json") + " -- true");
  EXPECT_EQ(row_with(arm, {{"type", 8}})["config"], "0x18");
}

}  // namespace
}  // namespace bytelane::test
