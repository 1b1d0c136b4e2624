#include "store/nvlink_import.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/dmon.hpp"
#include "formats/exporter_page.hpp"
#include "formats/smi_nvlink.hpp"
#include "store/recording_header.hpp"

namespace bytelane {
namespace {

constexpr auto readable_outputs =
    "bytelane reads its own recordings, perf stat's output, dcgmi dmon logs, dcgm-exporter pages, "
    "and nvidia-smi nvlink with -gt d, -gt r or -s";

constexpr int most_title_lines = 3;

// A title or a date may stand above the data, but no part of the data itself.
void check_title(const PastedLine& line) {
  const auto cells = words(line.text);
  if (cells.size() > 2 && is_digit(cells[1][0]) &&
      (cells[0] == "Link" ||
       (cells[0] == "GPU" && (parse_double(cells[2]) || cells[2] == "N/A")))) {
    throw line.refusal("the heading above this row is missing",
                       "start with dmon's '#Entity' line, or nvidia-smi's 'GPU N:' line");
  }
  if (line.text.starts_with(recording_start)) {
    throw line.refusal("this recording was changed by a text editor or a shell",
                       "it is binary: copy it as it is");
  }
}

struct Parsers {
  DmonParser dmon;
  ExporterParser exporter;
  SmiParser smi;
  bool skips_traffic = false;  // "..." stands among figures

  // One paste may hold several programs' output; each begins with a line of its own kind.
  void read(const NamedText& file) {
    enum class Tool : std::uint8_t { none, dcgmi, dcgm_exporter, nvidia_smi } tool = Tool::none;
    const std::string text = plain_text(file.text);
    const auto lines =
        pasted_lines(file.name, text, {"nvidia-smi", "dcgmi", "curl", "wget", "sleep", "cat"});
    if (lines.empty()) throw bad_input("{} holds no data", file.name);
    int title_lines = 0;
    for (const PastedLine& line : lines) {
      if (DmonParser::is_heading(line.text)) tool = Tool::dcgmi;
      if (ExporterParser::is_own(line.text)) tool = Tool::dcgm_exporter;
      if (SmiParser::is_heading(line.text)) tool = Tool::nvidia_smi;
      if (line.precedes_gap && !line.is_last && (tool == Tool::dcgmi || line.text.ends_with("KiB")))
        skips_traffic = true;
      if (tool == Tool::dcgmi) dmon.add(line);
      if (tool == Tool::dcgm_exporter) exporter.add(line);
      if (tool == Tool::nvidia_smi) smi.add(line);
      if (tool != Tool::none) continue;
      check_title(line);
      if (++title_lines > most_title_lines) break;
    }
    if (tool == Tool::none)
      throw lines.front().refusal("not the start of a known output", readable_outputs);
  }
};

bool has_figure(const LinkSample& sample) {
  return sample.payload_bytes.tx || sample.wire_bytes.tx || sample.payload_bytes_per_second.tx ||
         sample.payload_bytes_per_second.rx || sample.two_way_bytes_per_second;
}

// A GPU with links down may have no figures, and must not go unnoticed for that.
void add_faulty_gpus(std::map<int, GpuPlan>& gpus, const std::vector<GpuPlan>& described,
                     const std::string& source) {
  for (GpuPlan gpu : described) {
    gpu.source = source;
    if (std::ranges::any_of(gpu.links,
                            [](const LinkPlan& link) { return link.expected && !link.active; }))
      gpus.try_emplace(gpu.index, gpu);
  }
}

// The GPUs that the log has, with what nvidia-smi says of them.
std::vector<GpuPlan> logged_gpus(const LinkLog& log, const std::vector<GpuPlan>& described,
                                 const std::string& source) {
  std::map<int, GpuPlan> gpus;
  for (const LoggedMoment& moment : log.moments) {
    for (const auto& [index, logged] : moment) {
      const auto [entry, is_new] = gpus.try_emplace(index);
      GpuPlan& gpu = entry->second;
      if (is_new) {
        const auto known = std::ranges::find(described, index, &GpuPlan::index);
        gpu = known != described.end() ? *known : GpuPlan{.index = index, .lists_all_links = false};
        if (gpu.name.empty() && log.gpu_names.contains(index)) gpu.name = log.gpu_names.at(index);
        gpu.source = source;
        gpu.totals_only = logged.total.has_value();
      }
      for (const auto& [link, sample] : logged.links) {
        if (!has_figure(sample)) continue;
        link_at(gpu, link);
        gpu.totals_only = false;
      }
    }
  }
  add_faulty_gpus(gpus, described, source);
  std::vector<GpuPlan> in_order;
  in_order.reserve(gpus.size());
  for (auto& entry : gpus) in_order.push_back(std::move(entry.second));
  return in_order;
}

Finding time_note(const char* code, std::string evidence, std::string advice) {
  return {.code = code,
          .where = "the saved output",
          .evidence = "it has no timestamps, so " + std::move(evidence),
          .advice = std::move(advice)};
}

}  // namespace

NvlinkImport::NvlinkImport(const std::vector<NamedText>& files, const ImportRequest& request)
    : interval_(request.interval.value_or(std::chrono::seconds(1))) {
  info = {.subject = "NVLink traffic in saved output", .scope = Scope::gpu};
  Parsers parsers;
  for (const NamedText& file : files) parsers.read(file);
  std::map<std::string, LinkLog> logs{{"dcgmi dmon", std::move(parsers.dmon.log())},
                                      {"dcgm-exporter", std::move(parsers.exporter.log())},
                                      {"nvidia-smi", parsers.smi.counters()}};
  std::erase_if(logs, [](const auto& entry) { return entry.second.moments.empty(); });
  if (logs.empty()) {
    throw Error(ErrorKind::bad_input, "the files hold no NVLink traffic", readable_outputs);
  }
  if (logs.size() > 1) {
    throw Error(ErrorKind::bad_input,
                fmt::format("traffic from {} and from {} cannot be put on one time line",
                            logs.begin()->first, logs.rbegin()->first),
                "give one tool's output at a time");
  }
  const std::string source = logs.begin()->first;
  log_ = std::move(logs.begin()->second);

  auto described = parsers.smi.gpus();
  expect_links_from_peers(described);
  plan.nvlink.gpus = logged_gpus(log_, described, source);
  select_gpus(plan.nvlink.gpus, request.gpus);
  for (GpuPlan& gpu : plan.nvlink.gpus) assume_links(gpu, request.links);

  const bool has_totals = source == "nvidia-smi";
  if (!has_totals) log_.moments.emplace(log_.moments.begin());  // a rate needs no sample before it
  if (log_.moments.size() < 2) {
    throw Error(
        ErrorKind::bad_input,
        "one snapshot holds running totals, from an unknown start; traffic needs two",
        "save nvidia-smi nvlink -gt d again a known time later, and give that as --interval");
  }
  if (parsers.skips_traffic) {
    plan.findings.push_back(
        time_note("lines_left_out", "the samples around a '...' are taken to follow each other",
                  "if samples were left out there, rates and times after it are wrong"));
  }
  if (parsers.smi.has_raw_and_payload()) {
    plan.findings.push_back(time_note(
        "raw_paired", "the nth -gt r snapshot is taken to be from the time of the nth -gt d",
        "if they are from different times, give one kind at a time"));
  }
  if (request.interval) return;
  if (source == "dcgmi dmon") {
    plan.findings.push_back(time_note("interval_assumed", "dmon's default of 1 s a row is assumed",
                                      "if it ran with -d, give that time as --interval"));
    return;
  }
  plan.time_base = has_totals ? TimeBase::amounts_only : TimeBase::rates_only;
  plan.findings.push_back(
      time_note("interval_unknown",
                has_totals ? "there are bytes but no rates" : "there are rates but no bytes",
                "give the time between the samples as --interval"));
}

std::optional<Snapshot> NvlinkImport::next() {
  if (next_ == log_.moments.size()) return std::nullopt;
  const std::size_t index = next_++;
  Snapshot snapshot{.time = static_cast<std::int64_t>(index) * interval_};
  for (const GpuPlan& gpu : plan.nvlink.gpus) {
    snapshot.gpus.push_back(sample_from(log_.moments.at(index), gpu, snapshot.time));
  }
  return snapshot;
}

}  // namespace bytelane
