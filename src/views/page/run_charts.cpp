#include "views/page/run_charts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/numbers.hpp"
#include "base/sorting.hpp"

namespace bytelane {
namespace {

// Four digits are enough to draw and to read.
Json short_number(const std::optional<double>& value) {
  const auto rounded = value ? parse_double(fmt::format("{:.4g}", *value)) : std::nullopt;
  const bool is_whole = rounded && *rounded >= 0 && *rounded == std::floor(*rounded);
  return is_whole ? whole_or_null(rounded) : or_null(rounded);
}

// The first letter of the status, as `State` in data/page/run.js lists them. A capital if the step
// has both values and gaps.
char state_letter(const Overview::Level& level) {
  if (level.is_lost) return level.mean() ? 'L' : 'l';
  if (level.status == Status::down) return level.mean() ? 'D' : 'd';
  if (!level.mean()) return level.status == Status::empty ? 'e' : 'u';
  if (level.status == Status::high) return level.has_gap ? 'H' : 'h';
  return level.has_gap ? 'O' : 'o';
}

// A power of 1,000 that keeps the numbers short.
double scale_of(const Overview& overview, std::size_t gauge) {
  double highest = 1;
  for (const Overview::Step& step : overview.steps())
    highest = std::max(highest, std::abs(step.levels[gauge].peak));
  return std::pow(1000, std::floor(std::log10(highest) / 3));
}

void add_levels(Json& series, const Overview& overview, std::size_t gauge) {
  const double scale = scale_of(overview, gauge);
  const auto scaled = [&](const std::optional<double>& value) {
    return value ? short_number(*value / scale) : Json();
  };
  Json peaks = Json::array();
  Json means = Json::array();
  Json percents = Json::array();
  Json limits = Json::array();
  std::string states;
  bool includes_headers = false;
  for (const Overview::Step& step : overview.steps()) {
    const Overview::Level& level = step.levels[gauge];
    peaks.push_back(level.mean() ? scaled(level.peak) : Json());
    if (overview.has_merged_steps()) means.push_back(scaled(level.mean()));
    percents.push_back(level.peak_share ? whole_or_null(*level.peak_share * 100) : Json());
    if (Json limit = scaled(level.limit); limit != (limits.empty() ? Json() : limits.back()[1]))
      limits.push_back({states.size(), std::move(limit)});
    states += state_letter(level);
    includes_headers = includes_headers || level.includes_headers;
  }
  if (limits.empty()) percents.clear();
  series.update({{"scale", whole_or_null(scale)},
                 {"includesHeaders", includes_headers},
                 {"states", states},
                 {"peaks", std::move(peaks)},
                 {"means", std::move(means)},
                 {"percents", std::move(percents)},
                 {"limits", std::move(limits)}});
}

// Those that ever had a value or a known state, and the other parts of a heat map that has one.
std::vector<bool> charted_gauges(const Overview& overview, const std::vector<Gauge>& gauges) {
  const auto heat_map_of = [&](std::size_t at) {
    return std::pair{gauges[at].source, gauges[at].place.total};
  };
  std::vector<bool> is_charted(gauges.size());
  std::set<std::pair<const Source*, std::string>> heat_maps;
  for (std::size_t at = 0; at < gauges.size(); ++at) {
    is_charted[at] = std::ranges::any_of(overview.steps(), [&](const Overview::Step& step) {
      return state_letter(step.levels[at]) != 'u';
    });
    if (is_charted[at] && gauges[at].kind == GaugeKind::part) heat_maps.insert(heat_map_of(at));
  }
  for (std::size_t at = 0; at < gauges.size(); ++at) {
    if (gauges[at].kind == GaugeKind::part) is_charted[at] = heat_maps.contains(heat_map_of(at));
  }
  return is_charted;
}

// Paths come first, and sources of plain counters last.
int rank_on_page(const Gauge& gauge) {
  if (gauge.source->has_paths) return 0;
  return gauge.kind == GaugeKind::single ? 1 : 2;
}

// One chart for each row that is a total, with its parts under it, in a group for each kind of
// path.
class Lanes {
 public:
  void add(const Gauge& gauge, std::size_t series) {
    const std::string title = gauge.path != nullptr ? gauge.path : gauge.source->title;
    auto group = std::ranges::find(groups_, title, &Group::title);
    if (group == groups_.end()) group = groups_.insert(group, {title, rank_on_page(gauge)});
    const bool is_part = gauge.kind == GaugeKind::part && !gauge.place.total.empty();
    const std::string& name = is_part ? gauge.place.total : gauge.place.row;
    auto [known, is_new] = group->lane_by_name.try_emplace(name, group->lanes.size());
    // Events may have one name, and still must not share a chart.
    if (is_new || gauge.kind == GaugeKind::single) {
      known->second = group->lanes.size();
      group->lanes.push_back({{"name", name}, {"series", Json::array()}, {"parts", Json::array()}});
    }
    group->lanes[known->second][is_part ? "parts" : "series"].push_back(series);
  }

  [[nodiscard]] Json groups() && {
    sort_stably(groups_, std::less{}, &Group::rank);
    Json all = Json::array();
    for (const Group& group : groups_)
      all.push_back({{"title", group.title}, {"isOpen", group.rank < 2}, {"lanes", group.lanes}});
    return all;
  }

 private:
  struct Group {
    std::string title;
    int rank = 0;
    std::vector<Json> lanes;
    std::map<std::string, std::size_t> lane_by_name;
  };

  std::vector<Group> groups_;
};

using SeriesByRow = std::multimap<std::string, std::size_t>;

Json target_of(const Finding& finding, const SeriesByRow& series_by_row) {
  Json series = Json::array();
  for (const std::string& row : finding.rows.empty() ? std::vector{finding.where} : finding.rows) {
    for (auto [at, end] = series_by_row.equal_range(row); at != end; ++at)
      series.push_back(at->second);
  }
  return {{"start", or_null(finding.start_seconds)},
          {"seconds", or_null(finding.duration_seconds)},
          {"series", series}};
}

}  // namespace

Json run_charts(const Overview& overview, const Frame& summary) {
  if (!summary.is_timed || overview.steps().empty()) return {};
  const auto gauges = gauges_of(summary);
  const auto means = gauge_values(summary);
  Json all_series = Json::array();
  Lanes lanes;
  SeriesByRow series_by_row;
  const std::vector<bool> is_charted = charted_gauges(overview, gauges);
  for (std::size_t at = 0; at < gauges.size(); ++at) {
    const Gauge& gauge = gauges[at];
    if (is_charted[at]) {
      lanes.add(gauge, all_series.size());
      series_by_row.emplace(gauge.place.row, all_series.size());
    } else if (gauge.path == nullptr || gauge.kind == GaugeKind::part) {
      continue;  // the picture of the machine shows the other paths as not measured
    }
    Json series{{"name", gauge.name},
                {"unit", gauge.unit},
                {"path", gauge.path != nullptr ? gauge.path : ""},
                {"isPart", gauge.kind == GaugeKind::part},
                {"isSingle", gauge.kind == GaugeKind::single},
                {"socket", or_null(gauge.place.socket)},
                {"gpu", or_null(gauge.place.gpu)},
                {"isEstimate", means[at].is_estimate},
                {"areHeadersEstimated", means[at].are_headers_estimated}};
    add_levels(series, overview, at);
    all_series.push_back(std::move(series));
  }
  if (series_by_row.empty()) return {};

  const auto microseconds = [](double seconds) { return std::round(seconds * 1e6) / 1e6; };
  Json edges{microseconds(overview.steps().front().span.start_seconds)};
  for (const Overview::Step& step : overview.steps())
    edges.push_back(microseconds(step.span.end_seconds));
  Json targets = Json::array();
  for (const Finding& finding : summary.findings)
    targets.push_back(target_of(finding, series_by_row));
  return {{"kind", "run"},
          {"edges", std::move(edges)},
          {"groups", std::move(lanes).groups()},
          {"targets", std::move(targets)},
          {"series", std::move(all_series)}};
}

}  // namespace bytelane
