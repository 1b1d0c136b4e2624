#include <array>

#include "base/errors.hpp"
#include "views/findings_view.hpp"

namespace bytelane {

std::string findings_text(const Style& style, const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : "\n";

  for (std::size_t at = 0; at < findings.size(); ++at) {
    const Finding& finding = findings[at];
    const std::string lead = fmt::format("{}: ", name_of(finding.severity));
    text += paragraph(style, lead, fmt::format("{}: {}", finding.where, finding.evidence));
    const bool next_shares_advice =
        at + 1 < findings.size() && findings[at + 1].advice == finding.advice;
    if (!finding.advice.empty() && !next_shares_advice)
      text += paragraph(style, " fix: ", finding.advice);
  }
  return text;
}

}  // namespace bytelane
