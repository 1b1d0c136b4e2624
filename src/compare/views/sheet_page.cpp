#include <fmt/ranges.h>

#include "compare/phrases.hpp"
#include "compare/views/views.hpp"
#include "views/page/page.hpp"

namespace bytelane::compare {
namespace {

constexpr std::size_t most_bars = 30;

// As `Bar` in data/page/diff.js. The chart's scale is logarithmic, and has no place for 0.
Json bars_json(const Sheet& sheet) {
  Json bars = Json::array();
  for (const auto& [label, change, verdict] : sheet.bars) {
    if (!(change.ratio > 0) || bars.size() == most_bars) continue;
    bars.push_back({{"label", label},
                    {"text", ratio_text(change.ratio)},
                    {"verdict", verdict.text},
                    {"isGood", verdict.tone == Tone::good},
                    {"isBad", verdict.tone == Tone::bad},
                    {"ratio", or_null(change.ratio)},
                    {"low", or_null(change.low)},
                    {"high", or_null(change.high)}});
  }
  return bars;
}

}  // namespace

std::string sheet_page(const Sheet& sheet) {
  std::string problems;
  std::string notes;
  for (const auto& [lead, text, fix, severity] : sheet.remarks) {
    (severity == Severity::note ? notes : problems) +=
        finding_html({.severity = severity, .evidence = text, .advice = fix},
                     "<p><b class=\"severity\">" + html_text(lead) + "</b></p>");
  }
  const Json bars = bars_json(sheet);
  const std::string table = table_html(sheet.alignments, sheet.heading, sheet.rows);
  return html_of({.title = "Comparison",
                  .facts = fmt::format("{}", fmt::join(sheet.introduction, " · ")),
                  .verdict = (sheet.has_failed_gate ? "A gate failed. " : "") + sheet.headline,
                  .body = problems + "<main id=\"charts\"></main>\n" + table + notes +
                          (bars.empty() ? "" : chart_scripts({{"kind", "diff"}, {"bars", bars}}))});
}

}  // namespace bytelane::compare
