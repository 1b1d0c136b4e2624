#include "views/reports.hpp"

namespace bytelane {

std::string render(const Style& style, const Survey& survey) {
  const std::string doctor = render(style, survey.doctor);
  if (style.format == Format::json) return doctor + render(style, survey.selftest);
  if (style.format == Format::csv) return doctor + "\n" + render(style, survey.selftest);
  std::vector<std::string> causes;
  for (const auto& source : survey.doctor.sources) {
    for (const auto& blocker : source.blockers) causes.push_back(blocker.cause);
  }
  return doctor + "\n" + selftest_table(style, survey.selftest, causes, false);
}

}  // namespace bytelane
