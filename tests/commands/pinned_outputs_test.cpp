// Every view of every scripted machine, byte for byte. After a change that is meant, run these
// tests with BYTELANE_REPIN=1 and read the difference in tests/pinned.
#include <cstdlib>
#include <fstream>
#include <regex>

#include "session/replay.hpp"
#include "store/recording.hpp"
#include "support/fake_gpus.hpp"
#include "views/prometheus.hpp"
#include "views/top_screen.hpp"

namespace bytelane::test {
namespace {

class Pinned : public OnFakeGpus {
 public:
  Pinned() {
    // Events differ, rise over time, and the cores' take turns.
    kernel.rate_of = [this](const PerfRequest& request) {
      const double weight = 1 + static_cast<double>((request.code.config + request.code.type) % 7);
      return Rate{4e6 * weight * (1 + to_seconds(kernel.time)), request.code.type == 3 ? 0.5 : 1};
    };
    play("none");
  }

  void note(const std::string& command) {
    const Outcome outcome = run(command);
    text_ += fmt::format("$ bytelane {}\n{}{}[exit {}]\n\n", command, outcome.out, outcome.err,
                         outcome.status);
  }

  void note_in_each_format(const std::string& command) {
    for (const char* format : {"", " --json", " --format csv"}) note(command + format);
  }

  void note_views_of_recording() {
    const auto saved = read_recording(InputFile(recording));
    Replay replay(*saved);
    PrometheusPage page(saved->plan);
    TopScreen screen(saved->plan);
    std::string exported;
    while (const auto frame = replay.next()) {
      exported = page.after(*frame, 1);
      screen.add(*frame, replay.summary());
    }
    text_ += "Prometheus:\n" + exported + "\ntop:\n";
    for (const Cell& line : screen.lines({.columns = 80}, true)) text_ += line.text + "\n";

    run("report " + recording + " --html " + directory.path("page") + " --perfetto " +
        directory.path("trace"));
    const std::string html = content_of(directory.path("page"));
    const auto part = [&](const char* from, const char* to) {
      const std::size_t start = html.find(from);
      return start == std::string::npos ? "" : html.substr(start, html.find(to, start) - start);
    };
    // Without the date, the scripts, and the table of means that is pinned above.
    text_ += "\nHTML:\n" + part("<p class=\"verdict\">", "<pre") + "\n" +
             part(R"({"kind":"run")", "\n") + "\n";
    text_ += "\nPerfetto:\n" + content_of(directory.path("trace"));
  }

  void expect_as_pinned(const std::string& name) {
    text_ = std::regex_replace(text_, std::regex(directory.path()), "");
    const std::string path = BYTELANE_SOURCE_DIR "/tests/pinned/" + name + ".txt";
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread changes the environment now
    if (std::getenv("BYTELANE_REPIN") != nullptr) {
      std::ofstream(path) << text_;
      GTEST_SKIP() << "rewrote " << path;
    }
    EXPECT_EQ(text_, content_of(path));
  }

  const std::string recording = directory.path("run");

 private:
  std::string text_;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture a parameter
class PinnedCpu : public Pinned, public testing::WithParamInterface<std::string> {};

Files files_of(const std::string& machine) {
  if (machine == "alder_lake") return alder_lake();
  if (machine == "big_little") return big_little();
  if (machine == "neoverse") return arm64_machine("armv8_pmuv3_0", 0xd0c);
  if (machine == "cortex_a7") return cortex_a7();
  if (machine == "cortex_a9") return cortex_a9();
  if (machine == "guest") return x86_machine({.boxes = 0, .has_core_pmu = false, .is_guest = true});
  return x86_machine({.cpus_per_socket = 2, .boxes = 2});
}

TEST_P(PinnedCpu, EveryViewIsUnchanged) {
  kernel.files = files_of(GetParam());
  note_in_each_format("stat -a --duration 1");
  note("stat -a -e cycles,instructions,page-faults --interval 1 --duration 2");
  note_in_each_format("mem --peak 12 --duration 1");
  note("record --peak 12 --duration 3 -o " + recording);
  note_views_of_recording();
  expect_as_pinned(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Machines, PinnedCpu,
                         testing::Values("skylake", "alder_lake", "big_little", "neoverse",
                                         "cortex_a7", "cortex_a9", "guest"),
                         [](const auto& machine) { return machine.param; });

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture a parameter
class PinnedGpu : public Pinned, public testing::WithParamInterface<std::string> {};

TEST_P(PinnedGpu, EveryViewIsUnchanged) {
  kernel.files = x86_machine({.sockets = 1, .cpus_per_socket = 1, .boxes = 1});
  play(GetParam(), GetParam() == "t4" ? "" : R"(
      "traffic": [{"tx": 11e9, "rx": 2e9}],
      "faults": [{"kind": "errors", "links": [1], "per_second": 3},
                 {"kind": "down", "links": [2], "from": 1.5}])");
  note("record -e cycles --gpu 0 --duration 3 -o " + recording);
  note("report --end 1 " + recording);
  note("report --summary --json " + recording);
  note("report --summary --format csv " + recording);
  note("nvlink --by gpu --duration 2 --fail-on error");
  note_views_of_recording();
  expect_as_pinned(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Machines, PinnedGpu,
                         testing::Values("a100", "h100", "h100_pcie", "v100", "b200", "rtx3090",
                                         "t4"),
                         [](const auto& machine) { return machine.param; });

TEST_F(Pinned, RanksRowsAndALostGpuAreUnchanged) {
  kernel.files = x86_machine({.model = 0x4f, .sockets = 1, .cpus_per_socket = 1, .boxes = 2});
  note_in_each_format("mem --by rank --rank 0 --duration 1");
  note_in_each_format("mem --rows --duration 1");
  play("rtx3090", R"("traffic": [{"tx": 11e9}],
                     "faults": [{"kind": "lost", "gpus": [1], "from": 1.5}])");
  note_in_each_format("nvlink --duration 2");
  note("record -e cycles --label emulated --duration 3 -o " + recording);
  note_views_of_recording();
  expect_as_pinned("details");
}

}  // namespace
}  // namespace bytelane::test
