#include "base/units.hpp"
#include "views/cells.hpp"
#include "views/page/page.hpp"
#include "views/reports/figures.hpp"
#include "views/reports/reports.hpp"

namespace bytelane {
namespace {

std::string threads_text(const BandwidthRow& row) {
  return format_quantity(static_cast<std::size_t>(row.threads), "thread");
}

std::string bandwidth_html(const BandwidthResult& result, Json& charts) {
  std::vector<std::vector<Cell>> rows;
  for (const BandwidthRow& row : result.rows) {
    const Figure& rate = row.bytes_per_second;
    charts["bars"].push_back(
        {{"kernel", row.kernel}, {"threads", threads_text(row)}, {"rate", rate.median}});
    rows.push_back({{row.kernel}, {threads_text(row)}, rate_cell(rate.median), spread_cell(rate),
                    {rate.disturbance, Tone::faint}});
  }
  if (rows.empty()) return {};
  return "<h2>Bandwidth</h2>\n<div id=\"bandwidth\"></div>\n" +
         folded_html("As a table", table_html("llrrl", {"loop", "on", "GB/s", "spread", ""}, rows));
}

std::string latency_html(const LatencyResult& result, Json& charts) {
  for (const LatencyLevel& level : result.levels) {
    charts["levels"].push_back({{"name", level.name},
                                {"bytes", or_null(level.capacity_bytes)},
                                {"nanoseconds", level.typical.nanoseconds.median}});
  }
  std::vector<std::vector<Cell>> rows;
  for (const auto& [bytes, level, latency] : result.points) {
    charts["points"].push_back({{"x", bytes}, {"y", latency.median}});
    rows.push_back({{format_size(bytes)}, {level}, {format_nanoseconds(latency.median)},
                    spread_cell(latency), {latency.disturbance, Tone::faint}});
  }
  if (rows.empty()) return {};
  return "<h2>Latency of a load, by the size of the data</h2>\n<p class=\"faint\">Each band ends at "
         "the size that the CPU reports for that cache. The curve can rise earlier, because of TLB "
         "misses or because other cores and guests share the cache.</p>\n<div "
         "id=\"latency\"></div>\n" +
         folded_html("As a table", table_html("rlrrl", {"size", "fits in", "ns", "spread", ""}, rows));
}

}  // namespace

std::string survey_page(const Survey& survey) {
  Json charts{{"kind", "survey"}, {"bars", Json::array()}, {"levels", Json::array()}, {"points", Json::array()}};
  std::string body = findings_html(survey.limits.findings());
  body += bandwidth_html(survey.limits.bandwidth, charts);
  body += latency_html(survey.limits.latency, charts);
  body += "<h2>The whole survey</h2>\n" + preformatted_html(render(page_style, survey));
  return html_of({.title = "Survey of " + survey.doctor.cpu,
                  .facts = "Linux " + survey.doctor.kernel_release,
                  .verdict = survey_verdict(survey),
                  .body = body + chart_scripts(charts)});
}

}  // namespace bytelane
