#include "analysis/gauges.hpp"

namespace bytelane {
namespace {

Gauge gauge_of(const Row& row, const Row& total, const Metric& metric) {
  if (metric.unit.empty())
    return {GaugeKind::single, row.place.name, row.unit == "seconds" ? "CPUs" : row.unit + "/s"};
  const auto name = [&](const Row& of) { return fmt::format("{} {}", of.place.name, metric.name); };
  return {.kind = row.place.labels.empty() ? GaugeKind::total : GaugeKind::part,
          .name = name(row),
          .unit = fmt::format("{}/s", metric.unit),
          .place = GaugePlace{.total = name(total)}};
}

void add_general_gauges(const Source& source, const Frame& frame, Gauges& gauges) {
  const std::vector<Row> rows = rows_of(source, frame);
  for (const Row& row : rows) {
    for (std::size_t at = 0; at < row.readings.size(); ++at) {
      const auto rate = row.readings[at].whole_per_second();
      gauges.add({rate, row.limit_per_second, rate ? row.status : Status::unknown},
                 [&] { return gauge_of(row, rows.front(), source.metrics[at]); });
    }
  }
}

Gauges all_gauges(const Frame& frame, bool are_described) {
  Gauges gauges{are_described};
  for (const Source* source : frame.sources) {
    gauges.source = source;
    if (source->gauges != nullptr) {
      source->gauges(frame, gauges);
    } else {
      add_general_gauges(*source, frame, gauges);
    }
  }
  return gauges;
}

}  // namespace

std::vector<Gauge> gauges_of(const Frame& frame) { return all_gauges(frame, true).described; }

std::vector<GaugeValue> gauge_values(const Frame& frame) { return all_gauges(frame, false).values; }

}  // namespace bytelane
