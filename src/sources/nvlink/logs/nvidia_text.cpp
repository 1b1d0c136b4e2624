#include "sources/nvlink/logs/nvidia_text.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace bytelane {
namespace {

struct ToolLine {
  NvidiaTool tool;
  PastedLine line;
};

bool is_whole_smi_heading(std::string_view line) {
  return SmiParser::is_heading(line) && contains(line, "(UUID");
}

// People take the UUIDs out before they share a listing. Elsewhere, "GPU 0: ..." is a remark.
bool has_short_smi_headings(const std::vector<PastedLine>& lines) {
  return std::ranges::none_of(lines, is_whole_smi_heading, &PastedLine::text) &&
         std::ranges::any_of(lines, SmiParser::is_body, &PastedLine::text);
}

std::optional<NvidiaTool> tool_of(std::string_view line, bool has_short_headings) {
  if (SmiParser::is_body(line) ||
      (has_short_headings ? SmiParser::is_heading(line) : is_whole_smi_heading(line))) {
    return NvidiaTool::nvidia_smi;
  }
  if (DmonParser::is_own(line)) return NvidiaTool::dcgmi;
  if (ExporterParser::is_own(line)) return NvidiaTool::dcgm_exporter;
  return std::nullopt;
}

// A line truncated too early to tell which tool printed it: "GPU 1".
bool is_truncated_start(std::string_view line) {
  static constexpr auto starts =
      std::to_array<std::string_view>({"GPU", "Link", "#Entity", "# HELP", "# TYPE", "DCGM_"});
  if (line.starts_with("DCGM_")) return line.find(' ') == std::string_view::npos;
  const std::string_view stem = line.substr(0, line.find_last_not_of("0123456789: ") + 1);
  return !stem.empty() && std::ranges::any_of(starts, [&](std::string_view start) {
    return start.starts_with(stem);
  });
}

// The tools' lines, marked as they would be without the others between them.
std::vector<ToolLine> tool_lines(const std::vector<PastedLine>& lines, PassedOverLines& others) {
  std::vector<ToolLine> own;
  const bool has_short_headings = has_short_smi_headings(lines);
  bool is_after_gap = false;
  for (const PastedLine& line : lines) {
    is_after_gap = is_after_gap || line.follows_gap;
    if (const auto tool = tool_of(line.text, has_short_headings)) {
      own.push_back({*tool, line});
      own.back().line.follows_gap = std::exchange(is_after_gap, false);
    } else if (!line.is_last || !is_truncated_start(line.text)) {
      others.add(line);
    }
    if (line.precedes_gap && !own.empty()) own.back().line.precedes_gap = true;
  }
  return own;
}

}  // namespace

bool NvidiaText::read(const std::vector<PastedLine>& lines, End end) {
  std::vector<ToolLine> own = tool_lines(lines, passed_over);
  dmon.begin_file();
  exporter.begin_file();
  smi.begin_file();
  for (auto& [tool, line] : own) {
    const bool is_last = &line == &own.back().line;
    line.is_last = is_last && end == End::may_be_cut;
    if (line.precedes_gap && !is_last &&
        (tool == NvidiaTool::dcgmi || line.text.ends_with("KiB"))) {
      skips_traffic = true;
    }
    if (tool == NvidiaTool::dcgmi) dmon.add(line);
    if (tool == NvidiaTool::dcgm_exporter) exporter.add(line);
    if (tool == NvidiaTool::nvidia_smi) smi.add(line);
  }
  return !own.empty();
}

}  // namespace bytelane
