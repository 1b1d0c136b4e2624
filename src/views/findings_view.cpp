#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "views/findings_view.hpp"

namespace bytelane {
namespace {

// A job that pauses at every step would otherwise bury its warnings under notes.
std::vector<Finding> without_repeated_notes(const std::vector<Finding>& findings) {
  std::vector<Finding> kept;
  std::vector<std::size_t> repeats;
  for (const Finding& finding : findings) {
    const auto first = std::ranges::find_if(kept, [&](const Finding& earlier) {
      return finding.severity == Severity::note && finding.repeats(earlier);
    });
    if (first != kept.end()) {
      ++repeats[static_cast<std::size_t>(first - kept.begin())];
      continue;
    }
    kept.push_back(finding);
    repeats.push_back(0);
  }
  for (std::size_t at = 0; at < kept.size(); ++at) {
    if (repeats[at] > 0) kept[at].evidence += ", and " + format_quantity(repeats[at], "more time");
  }
  return kept;
}

}  // namespace

std::vector<Finding> with_each_fix_once(std::vector<Finding> findings) {
  for (std::size_t at = 1; at < findings.size(); ++at) {
    if (findings[at - 1].advice == findings[at].advice) findings[at - 1].advice.clear();
  }
  return findings;
}

std::string findings_text(const Style& style, const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : "\n";
  for (const Finding& finding : with_each_fix_once(without_repeated_notes(findings))) {
    const std::string lead = fmt::format("{}: ", name_of(finding.severity));
    text += paragraph(style, lead, fmt::format("{}: {}", finding.where, finding.evidence));
    if (!finding.advice.empty()) text += paragraph(style, " fix: ", finding.advice);
  }
  return text;
}

}  // namespace bytelane
