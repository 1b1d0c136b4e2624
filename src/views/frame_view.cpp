#include "views/frame_view.hpp"

#include <utility>

#include "analysis/run_facts.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "views/bottleneck_view.hpp"
#include "views/findings_view.hpp"
#include "views/table.hpp"

namespace bytelane {
namespace {

std::string summary_heading(const Style& style, const Frame& frame, const FrameLayout& layout) {
  const char* untimed = frame.of<RunFacts>().model.empty() ? "of unknown length" : "modelled";
  std::string heading = fmt::format("{}, {}", printable(layout.subject),
                                    frame.is_timed ? format_seconds(frame.seconds) : untimed);
  if (frame.runs > 1) heading += fmt::format(" (mean of {} runs)", frame.runs);
  return paint(style, Tone::heading, heading) + "\n";
}

// Rates for an interval, and amounts for a summary.
std::string general_table(const Source& source, const Frame& frame, const Style& style) {
  Table table("l" + std::string(source.metrics.size(), 'r') + "l", 2);
  table.add_line({source.title, Tone::heading});
  std::vector<std::string> titles{frame.is_summary ? "in all" : "per second"};
  for (const Metric& metric : source.metrics) titles.emplace_back(metric.name);
  table.add_heading(titles);
  for (const Row& row : rows_of(source, frame)) {
    std::vector<Cell> cells{{row.place.name}};
    for (std::size_t at = 0; at < row.readings.size(); ++at) {
      const auto value = frame.is_summary ? row.readings[at].value : row.readings[at].per_second;
      const auto format = source.metrics[at].unit == "bytes" ? format_bytes : format_count;
      cells.push_back({value ? format(*value) : "-"});
    }
    if (weakest_reading(row).partial) cells.push_back({"partial", Tone::faint});
    table.add(std::move(cells));
  }
  return table.render(style);
}

// Built from the bottom up: a table repeats its heading each interval only if another follows it.
std::string source_tables(const Frame& frame, TableContext context) {
  std::string text;
  for (auto at = frame.sources.rbegin(); at != frame.sources.rend(); ++at) {
    const Source& source = **at;
    context.is_below_another = &source != frame.sources.front();
    context.is_above_another = !text.empty();
    text.insert(0, source.table != nullptr ? source.table(frame, context)
                                           : general_table(source, frame, context.style));
  }
  return text;
}

}  // namespace

std::string verdict_on(const Frame& summary, bool is_headline) {
  std::string text;
  for (const Source* source : sources()) {
    const std::string own = source->verdict != nullptr ? source->verdict(summary, is_headline) : "";
    text += text.empty() || own.empty() ? own : " " + own;
  }
  return text;
}

std::string FrameView::render(const Frame& frame) {
  const bool is_first = std::exchange(is_first_, false);
  if (style_.format == Format::json) return frame_json(frame);
  if (style_.format == Format::csv) return frame_csv(frame, is_first);

  std::string text = layout_.with_verdict ? bottleneck_line(style_, frame) : "";
  if (!text.empty() && !is_first) text.insert(0, "\n");
  if (frame.is_summary) text += "\n" + summary_heading(style_, frame, layout_) + "\n";
  if (!frame.label.empty() && (is_first || frame.is_summary))
    text += paint(style_, Tone::doubtful, "[" + printable(frame.label) + "]") + "\n";
  text += source_tables(frame, {style_, layout_, is_first});
  if (const auto verdict = frame.is_summary && layout_.with_verdict ? verdict_on(frame, false) : "";
      !verdict.empty()) {
    text += "\n" + paragraph(style_, "", verdict);
  }
  return text + findings_text(style_, frame.findings);
}

}  // namespace bytelane
