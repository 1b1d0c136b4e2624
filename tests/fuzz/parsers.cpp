#include "fuzz/parsers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text.hpp"
#include "bytelane/bank_model.hpp"
#include "bytelane/dram_trace.hpp"
#include "compare/input/saved_result.hpp"
#include "compare/views/views.hpp"
#include "events/controller_table.hpp"
#include "events/sysfs_events.hpp"
#include "formats/pasted_text.hpp"
#include "fuzz/where_parsers.hpp"
#include "model/cuda_access.hpp"
#include "processes/proc_files.hpp"
#include "session/replay.hpp"
#include "session/saved_files.hpp"
#include "simulate/callgrind_output.hpp"
#include "sources/dram/dimms/memory_layout.hpp"
#include "sources/dram/dimms/memory_view.hpp"
#include "sources/links/pcie/pci_tree.hpp"
#include "sources/metrics/catalogue.hpp"
#include "store/recording_header.hpp"
#include "store/snapshot_codec.hpp"
#include "system/dcgm_feed.hpp"
#include "system/memory_cgroup.hpp"
#include "views/frame_view.hpp"
#include "views/page/run_page.hpp"

namespace bytelane::test {
namespace {

void report(SavedRun& run) {
  run.plan.bottleneck_in = BottleneckIn::every_frame;
  Replay replay(run);
  Overview overview;
  for (int intervals = 0; intervals < 20; ++intervals) {
    const auto frame = replay.next();
    if (!frame) break;
    overview.add(*frame);
  }
  const Frame summary = replay.summary();
  static_cast<void>(frame_json(summary) + run_page(run.plan, run.info, overview, summary));
}

// A recording without its checksums, which no mutation would get past: a header line, and then
// snapshots with a line of "--" between them.
class BareRecording : public SavedRun {
 public:
  explicit BareRecording(std::string_view input) : rest_(input) {
    read_header_line("input", take("\n"), plan, info);
    codec_ = std::make_unique<SnapshotCodec>(plan);
  }

  std::optional<Snapshot> next() override {
    if (rest_.empty()) return std::nullopt;
    return codec_->decode(take("\n--\n"));
  }

 private:
  std::string_view take(std::string_view end) {
    const std::string_view part = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(std::min(rest_.size(), part.size() + end.size()));
    return part;
  }

  std::string_view rest_;
  std::unique_ptr<SnapshotCodec> codec_;
};

void show(const DimmInventory& inventory) {
  static_cast<void>(memory_text({}, lay_out(inventory, {}), true));
}

void saved_text(std::string_view input) {
  std::vector<InputFile> files;
  files.emplace_back("input", std::string(input));
  report(*open_saved_run(std::move(files), {.interval = std::chrono::seconds(1)}));
}

void sysfs_text(std::string_view input) {
  EventCode code;
  if (const auto field = parse_field(input)) static_cast<void>(deposit(code, *field, input.size()));
  static_cast<void>(parse_number_list(input));
  static_cast<void>(parse_cpu_identity(input));
  static_cast<void>(parse_terms(input));
  static_cast<void>(parse_pci_address(input));
  static_cast<void>(parse_pcie_speed(input, input).bytes_per_second());
}

void evaluate(const MetricDefinition& metric) {
  for (const auto& [formula, cpu] : metric.variants) {
    const Reading result =
        formula.evaluate(std::vector(formula.inputs().size(), Reading{.value = 3}));
    if (result.value ? !std::isfinite(*result.value) : !result.missing) std::abort();
  }
}

void trace(std::string_view input) {
  model::TraceReader reader([](const model::DramRequest&) {});
  reader.read(input);
  reader.finish();
}

// Two results with a line of "--" between them, or one for both sides.
void saved_results(std::string_view input) {
  using namespace compare;
  const auto gap = input.find("\n--\n");
  const Result before = read_result(InputFile("before", std::string(input.substr(0, gap))));
  const Result after = gap == std::string_view::npos
                           ? before
                           : read_result(InputFile("after", std::string(input.substr(gap + 4))));
  const Comparison comparison = compare_results(before, after);
  const auto gates = check_gates({{"", comparison.changes.front().name}}, comparison);
  static_cast<void>(markdown(sheet_of(comparison, gates)) + for_programs({}, comparison, gates));
  Fleet fleet;
  for (const Result* node : {&before, &before, &after, &before}) fleet.add(*node);
  static_cast<void>(terminal_text({}, sheet_of(find_outliers(fleet))));
}

// A declaration, a block's shape and an index, each on a line.
void cuda_access(std::string_view input) {
  const auto lines = split(input, '\n');
  if (lines.size() < 3) throw bad_input("too few lines");
  static_cast<void>(model::explain_block({.index = std::string(lines[2]),
                                          .block = model::parse_block_shape(lines[1]),
                                          .array = model::parse_shared_array(lines[0])}));
}

void proc_text(std::string_view input) {
  static_cast<void>(parse_process_stat(input));
  static_cast<void>(parse_numa_maps(input));
  static_cast<void>(parse_memory_cgroup(input));
}

void callgrind_output(std::string_view input) {
  ValgrindLog log;
  for (const auto line : split(input, '\n')) log.add_line(line);
  static_cast<void>(parse_callgrind_dump(input, input));
}

}  // namespace

bool parses(std::string_view parser, std::string_view input) {
  using Input = std::string_view;
  static const Parsers parsers{
      {"callgrind", callgrind_output},
      {"controllers", [](Input text) { static_cast<void>(parse_controller_file("input", text)); }},
      {"cuda", cuda_access},
      {"dmidecode",
       [](Input text) { show(parse_dmidecode("input", plain_text(to_utf8("input", text)))); }},
      {"dmon", [](Input text) { static_cast<void>(parse_dmon_row(text, 3)); }},
      {"events", [](Input text) { static_cast<void>(parse_events(text)); }},
      {"formula", [](Input text) { evaluate(parse_metric(text)); }},
      {"gate", [](Input text) { static_cast<void>(compare::parse_gate(text)); }},
      {"index", [](Input text) { static_cast<void>(model::warp_access(text)); }},
      {"metrics",
       [](Input text) { std::ranges::for_each(parse_metric_file("input", text), evaluate); }},
      {"nvidia", saved_text},
      {"perf", saved_text},
      {"proc", proc_text},
      {"recording",
       [](Input bytes) {
         BareRecording run(bytes);
         report(run);
       }},
      {"results", saved_results},
      {"smbios",
       [](Input bytes) {
         show({.slots = parse_smbios(bytes), .cpu_sockets = 2});
         if (starts_as_smbios(bytes)) show(parse_smbios_file("input", bytes));
       }},
      {"sysfs", sysfs_text},
      {"trace", trace},
      {"udev", [](Input text) { show({.slots = parse_udev_dimms(text)}); }}};
  try {
    (parsers.contains(parser) ? parsers : where_parsers()).at(parser)(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace bytelane::test
