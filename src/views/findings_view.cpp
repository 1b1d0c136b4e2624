#include "views/findings_view.hpp"

namespace bytelane {

std::string findings_text(const Style& style, const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : "\n";
  for (const auto& finding : findings) {
    const std::string lead = finding.severity == Severity::note ? "note: " : "warning: ";
    text += paragraph(style, lead, fmt::format("{}: {}", finding.where, finding.evidence));
    if (!finding.advice.empty()) text += paragraph(style, " fix: ", finding.advice);
  }
  return text;
}

}  // namespace bytelane
