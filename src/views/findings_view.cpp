#include "views/findings_view.hpp"
#include <array>

namespace bytelane {

std::string findings_text(const Style& style, const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : "\n";
  static constexpr std::array leads{"note: ", "warning: ", "error: "};
  for (std::size_t at = 0; at < findings.size(); ++at) {
    const Finding& finding = findings[at];
    const char* lead = leads.at(static_cast<std::size_t>(finding.severity));
    text += paragraph(style, lead, fmt::format("{}: {}", finding.where, finding.evidence));
    const bool next_shares_advice =
        at + 1 < findings.size() && findings[at + 1].advice == finding.advice;
    if (!finding.advice.empty() && !next_shares_advice)
      text += paragraph(style, " fix: ", finding.advice);
  }
  return text;
}

}  // namespace bytelane
