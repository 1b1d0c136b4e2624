#include <fmt/ranges.h>

#include <cmath>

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
    rows.push_back({{row.kernel},
                    {threads_text(row)},
                    rate_cell(rate.median),
                    spread_cell(rate),
                    {rate.disturbance, Tone::faint}});
  }
  if (rows.empty()) return {};
  return "<h2>Bandwidth</h2>\n<div id=\"bandwidth\"></div>\n" +
         folded_html("As a table", table_html("llrrl", {"loop", "on", "GB/s", "spread", ""}, rows));
}

// The largest size whose latency is nearer this level's than the next one's. None for the last.
std::optional<std::uint64_t> measured_end(const LatencyResult& result, std::size_t level) {
  if (level + 1 == result.levels.size()) return std::nullopt;
  const LatencyPoint& own = result.levels[level].typical;
  const LatencyPoint& next = result.levels[level + 1].typical;
  const double between = std::sqrt(own.nanoseconds.median * next.nanoseconds.median);
  std::uint64_t end = own.size_bytes;
  for (const LatencyPoint& point : result.points) {
    if (point.size_bytes <= end) continue;
    if (point.nanoseconds.median > between || point.size_bytes >= next.size_bytes) break;
    end = point.size_bytes;
  }
  return end;
}

std::string levels_html(const LatencyResult& result, Json& charts) {
  const auto size_cell = [](const std::optional<std::uint64_t>& bytes) {
    return Cell{bytes ? format_size(*bytes) : ""};
  };
  std::vector<std::vector<Cell>> rows;
  for (std::size_t at = 0; at < result.levels.size(); ++at) {
    const auto& [name, capacity_bytes, typical] = result.levels[at];
    const auto end = measured_end(result, at);
    charts["levels"].push_back(
        {{"name", name}, {"bytes", or_null(end)}, {"nanoseconds", typical.nanoseconds.median}});
    rows.push_back({{name},
                    {format_nanoseconds(typical.nanoseconds.median)},
                    size_cell(end),
                    size_cell(capacity_bytes)});
  }
  return table_html("lrrr", {"level", "ns", "held up to", "CPU reports"}, rows);
}

std::string latency_html(const LatencyResult& result, Json& charts) {
  std::vector<std::vector<Cell>> rows;
  for (const auto& [bytes, level, latency] : result.points) {
    charts["points"].push_back({{"x", bytes}, {"y", latency.median}});
    rows.push_back({{format_size(bytes)},
                    {level},
                    {format_nanoseconds(latency.median)},
                    spread_cell(latency),
                    {latency.disturbance, Tone::faint}});
  }
  if (rows.empty()) return {};
  return "<h2>Latency of a load, by the size of the data</h2>\n<p class=\"faint\">Each band ends "
         "at the largest size that was still nearer that level's latency than the next one's. That "
         "can be less than the size that the CPU reports, because of TLB misses or because other "
         "cores and guests share the cache.</p>\n<div id=\"latency\"></div>\n" +
         levels_html(result, charts) +
         folded_html("As a table",
                     table_html("rlrrl", {"size", "fits in", "ns", "spread", ""}, rows));
}

}  // namespace

std::string survey_page(const Survey& survey) {
  Json charts{{"kind", "survey"},
              {"bars", Json::array()},
              {"levels", Json::array()},
              {"points", Json::array()}};
  const auto lessons = survey_lessons(survey.limits);
  std::string body = findings_html(survey.limits.findings());
  body += bandwidth_html(survey.limits.bandwidth, charts);
  body += latency_html(survey.limits.latency, charts);
  body += "<h2>The whole survey</h2>\n" + preformatted_html(render(page_style, survey));
  return html_of(
      {.title = "Survey of " + survey.doctor.cpu,
       .facts = "Linux " + survey.doctor.kernel_release,
       .verdict = lessons.front(),
       .explanation = fmt::format("{}", fmt::join(lessons.begin() + 1, lessons.end(), " ")),
       .body = body + chart_scripts(charts)});
}

}  // namespace bytelane
