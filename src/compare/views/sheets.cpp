#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "analysis/findings.hpp"
#include "base/units.hpp"
#include "compare/phrases.hpp"
#include "compare/views/views.hpp"

namespace bytelane::compare {
namespace {

// A pull request's comment may have 65,536 characters.
constexpr std::size_t most_changed_rows = 100;
constexpr std::size_t most_other_rows = 20;

Cell verdict_cell(const Change& change) {
  if (!change.is_real()) return {name_of(change.verdict), Tone::faint};
  const bool is_better = (change.verdict == Verdict::higher) == change.is_higher_better;
  return {name_of(change.verdict), is_better ? Tone::good : Tone::bad};
}

std::string remark_on(const Change& change) {
  const bool is_labelled = change.method == "modelled" || change.method == "estimated";
  if (change.is_comparable || change.reason.empty()) return is_labelled ? change.method : "";
  return change.reason;
}

void add_remarks(Sheet& sheet, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    sheet.remarks.push_back({name_of(finding.severity), finding.where + ": " + finding.evidence,
                             finding.advice, finding.severity});
  }
}

void add_turnover(Sheet& sheet, const char* lead, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings | std::views::take(most_other_rows)) {
    sheet.remarks.push_back(
        {lead, fmt::format("{}, {}: {}", finding.code, finding.where, finding.evidence)});
  }
  if (findings.size() > most_other_rows) {
    sheet.remarks.push_back(
        {lead, fmt::format("{} more findings are in --json", findings.size() - most_other_rows)});
  }
}

void add_left_out(Sheet& sheet, std::size_t rows, const std::string& kind) {
  sheet.remarks.push_back(
      {"note", fmt::format("{} more {} are in --json and --format csv", rows, kind)});
}

void add_changes(Sheet& sheet, const std::vector<Change>& changes) {
  std::map<std::string, std::size_t> seen;
  std::vector<std::string> unmeasured;
  for (const Change& change : changes) {
    if (!change.before && !change.after) {
      const std::string& name = change.place.empty() ? change.name : change.place;
      if (unmeasured.empty() || unmeasured.back() != name) unmeasured.push_back(name);
      continue;
    }
    const std::string kind = change.is_real() ? "changed" : name_of(change.verdict);
    if (++seen[kind] > (change.is_real() ? most_changed_rows : most_other_rows)) continue;
    sheet.bars.push_back({change.label(), change, verdict_cell(change)});
    sheet.rows.push_back({{change.place},
                          {change.name},
                          {value_text(change, change.before)},
                          {value_text(change, change.after)},
                          {ratio_text(change.ratio)},
                          {interval_text(change), Tone::faint},
                          verdict_cell(change),
                          {remark_on(change), Tone::faint}});
  }
  for (const auto& [kind, rows] : seen) {
    const std::size_t most = kind == "changed" ? most_changed_rows : most_other_rows;
    if (rows > most) add_left_out(sheet, rows - most, "'" + kind + "' rows");
  }
  if (!unmeasured.empty())
    sheet.remarks.push_back({"note", "measured on neither side: " + name_some(unmeasured)});
}

// The headings of columns without content go too.
void drop_empty_columns(Sheet& sheet) {
  for (std::size_t column = sheet.heading.size(); column-- > 0;) {
    if (std::ranges::any_of(sheet.rows, [&](const auto& row) { return !row[column].text.empty(); }))
      continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    sheet.heading.erase(sheet.heading.begin() + offset);
    sheet.alignments.erase(column, 1);
    for (auto& row : sheet.rows) row.erase(row.begin() + offset);
  }
}

std::string headline_of(const std::vector<Change>& changes) {
  const auto count = [&](Verdict verdict) {
    return static_cast<std::size_t>(std::ranges::count(changes, verdict, &Change::verdict));
  };
  const std::size_t changed = count(Verdict::higher) + count(Verdict::lower);
  if (changed > 0) {
    const Change& largest = changes.front();
    return fmt::format("{} changed{} {} is {}{}", format_quantity(changed, "figure"),
                       changed > 1 ? ". The largest:" : ":", largest.label(),
                       name_of(largest.verdict),
                       largest.ratio ? ", " + ratio_text(largest.ratio) : "");
  }
  if (count(Verdict::unclear) > 0 &&
      std::ranges::none_of(changes, [](const Change& change) { return change.low.has_value(); }))
    return "Unclear: these results cannot tell a change from noise";
  if (count(Verdict::unclear) > 0) {
    return fmt::format("No clear change: {} unclear, {} the same",
                       format_quantity(count(Verdict::unclear), "figure"), count(Verdict::same));
  }
  return count(Verdict::same) > 0 ? "No change: every figure that both have is the same within 2%"
                                  : "No figure was measured on both sides";
}

std::string side_text(const char* lead, const Side& side) {
  const bool has_subject = !side.subject.empty() && side.subject != side.name;
  return fmt::format("{} {} ({}{})", lead, side.name, has_subject ? side.subject + ", " : "",
                     format_quantity(static_cast<std::size_t>(side.runs), "run"));
}

}  // namespace

Sheet sheet_of(const Comparison& comparison, const std::vector<GateResult>& gates) {
  Sheet sheet{headline_of(comparison.changes),
              {side_text("before:", comparison.before), side_text("after: ", comparison.after)},
              "llrrrrll",
              {"place", "figure", "before", "after", "change", "99% interval", "verdict", ""}};
  for (const auto& [gate, outcome, reason] : gates) {
    sheet.has_failed_gate = sheet.has_failed_gate || outcome != GateOutcome::passed;
    sheet.remarks.push_back({outcome == GateOutcome::passed ? "gate passed" : "gate failed",
                             fmt::format("{}: {}", gate.text, reason), "",
                             outcome == GateOutcome::passed ? Severity::note : Severity::error});
  }
  add_turnover(sheet, "new finding", comparison.came);
  add_turnover(sheet, "finding gone", comparison.went);
  add_remarks(sheet, comparison.findings);
  add_changes(sheet, comparison.changes);
  drop_empty_columns(sheet);
  return sheet;
}

Sheet sheet_of(const OutlierReport& report) {
  std::set<std::string> odd_nodes;
  for (const Outlier& outlier : report.outliers) odd_nodes.insert(outlier.node);
  const std::string fleet =
      fmt::format("{} nodes", format_count(static_cast<double>(report.nodes)));
  Sheet sheet{odd_nodes.empty() ? fmt::format("None of {} differs from its peers", fleet)
                                : fmt::format("{} of {} {}", odd_nodes.size(), fleet,
                                              odd_nodes.size() == 1 ? "differs from its peers"
                                                                    : "differ from their peers"),
              {format_quantity(report.figures, "figure") + " compared"},
              "lllrrrll",
              {"node", "place", "figure", "median", "this node", "change", "verdict", ""}};
  for (const auto& [node, change, also] : report.outliers) {
    if (sheet.rows.size() == most_changed_rows) break;
    std::string remark = remark_on(change);
    if (!also.empty() && change.is_real())
      remark += (remark.empty() ? "also " : "; also ") + name_some(also);
    sheet.bars.push_back(
        {node + " " + change.label(), change, {name_of(change.verdict), Tone::bad}});
    sheet.rows.push_back({{node},
                          {change.place},
                          {change.name},
                          {value_text(change, change.before)},
                          {value_text(change, change.after)},
                          {ratio_text(change.ratio)},
                          {name_of(change.verdict), Tone::bad},
                          {remark, Tone::faint}});
  }
  if (report.outliers.size() > sheet.rows.size())
    add_left_out(sheet, report.outliers.size() - sheet.rows.size(), "rows");
  add_remarks(sheet, report.findings);
  drop_empty_columns(sheet);
  return sheet;
}

}  // namespace bytelane::compare
