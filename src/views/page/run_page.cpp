#include "views/page/run_page.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "views/bottleneck_view.hpp"
#include "views/frame_view.hpp"
#include "views/page/page.hpp"
#include "views/page/run_charts.hpp"

namespace bytelane {
namespace {

std::string run_verdict(const Frame& summary) {
  std::vector<std::string> problems;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    const auto count = std::ranges::count(summary.findings, severity, &Finding::severity);
    if (count > 0)
      problems.push_back(format_quantity(static_cast<std::size_t>(count), name_of(severity)));
  }
  const std::string found = problems.empty()
                                ? "Nothing wrong in what was measured."
                                : fmt::format("{} found.", fmt::join(problems, " and "));
  return summary.of<Bottleneck>().nearest ? found + " " + nearest_path_sentence(summary).text
                                          : found;
}

// With a bottleneck, that sentence says what was not measured.
std::string run_explanation(const Frame& summary) {
  return std::string(trim(verdict_on(summary, !summary.has<Bottleneck>()) + " " +
                          unjudged_paths_sentence(summary)));
}

std::string run_facts(const RunInfo& info, const Frame& summary) {
  std::string facts = summary.is_timed ? format_seconds(summary.seconds) : "Of unknown length";
  if (info.started_at > 0 && info.started_at < std::numeric_limits<std::int32_t>::max()) {
    facts += fmt::format(", recorded from {:%F %T} UTC",
                         fmt::gmtime(static_cast<std::time_t>(info.started_at)));
  }
  for (const std::string& fact :
       {info.host, info.machine.cpu,
        info.machine.kernel_release.empty() ? "" : "Linux " + info.machine.kernel_release}) {
    if (!fact.empty()) facts += " · " + fact;
  }
  return facts;
}

std::string means_text(const RunInfo& info, Frame summary) {
  summary.findings.clear();
  const FrameLayout layout{.subject = info.subject, .scope = info.scope, .with_verdict = false};
  return std::string(trim(FrameView(page_style, layout).render(summary)));
}

}  // namespace

std::string run_page(const Plan& plan, const RunInfo& info, const Overview& overview,
                     const Frame& summary) {
  const Json charts = run_charts(overview, summary);
  const std::string means = preformatted_html(means_text(info, summary));
  std::string body = findings_html(summary.findings);
  body += charts.is_null()
              ? means
              : "<main id=\"charts\"></main>\n" + folded_html("Means of the whole run", means);
  for (const Source* source : summary.sources) {
    if (source->appendix != nullptr) {
      body += folded_html(source->appendix_title,
                          preformatted_html(source->appendix(plan, page_style)));
    }
  }
  if (!charts.is_null()) body += chart_scripts(charts);
  return html_of({info.subject, run_facts(info, summary), plan.label, run_verdict(summary),
                  run_explanation(summary), body});
}

}  // namespace bytelane
