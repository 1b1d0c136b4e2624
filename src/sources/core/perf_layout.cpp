#include "sources/core/perf_layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "events/generic_events.hpp"
#include "sources/core/usage_events.hpp"
#include "views/json.hpp"

namespace bytelane {
namespace {

struct PerfUnit {
  std::string name;
  double per_base_unit = 1;
  int decimals = 0;
};

struct PerfMetric {
  double value = 0;
  std::string unit;
  int decimals = 3;
};

PerfUnit perf_unit_of(const EventRow& row) {
  if (row.unit == "count") return {};
  if (row.unit == "seconds") return row.is_usage ? PerfUnit{"ns", 1e9} : PerfUnit{"msec", 1e3, 2};
  if (row.unit == "bytes") return row.is_usage ? PerfUnit{"Bytes"} : PerfUnit{"MiB", 0x1p-20, 2};
  return {row.unit, 1, 2};
}

std::string generic_name(const EventRow& row) {
  return find_generic_event(row.name.substr(0, row.name.find(':'))).value_or(GenericEvent{}).name;
}

bool is_clock_row(const EventRow& row) { return row.unit == "seconds" && !row.is_usage; }

std::optional<PerfMetric> metric_beside(const EventRow& row, double seconds, double clock_seconds) {
  static const std::map<std::string, std::string> wholes{
      {"branch-misses", "of all branches"},
      {"cache-misses", "of all cache refs"},
      {"L1-dcache-load-misses", "of all L1-dcache accesses"},
      {"LLC-load-misses", "of all LL-cache accesses"},
      {"dTLB-load-misses", "of all dTLB cache accesses"}};
  const auto value = row.reading.whole();
  if (!value || row.is_usage) return std::nullopt;
  if (is_clock_row(row)) {
    return seconds > 0 ? std::optional(PerfMetric{*value / seconds, "CPUs utilized"})
                       : std::nullopt;
  }
  const std::string name = generic_name(row);
  if (const auto ratio = row.ratio ? row.ratio->reading.whole() : std::nullopt) {
    if (name == "instructions") return PerfMetric{*ratio, "insn per cycle", 2};
    if (wholes.contains(name)) return PerfMetric{100 * *ratio, wholes.at(name), 2};
  }
  if (clock_seconds <= 0 || row.unit != "count") return std::nullopt;
  const double rate = *value / clock_seconds;
  if (name == "cycles") return PerfMetric{rate / 1e9, "GHz"};
  for (const auto& [factor, unit] : {std::pair{1e9, "G/sec"}, {1e6, "M/sec"}, {1e3, "K/sec"}}) {
    if (rate >= factor) return PerfMetric{rate / factor, unit};
  }
  return PerfMetric{rate, "/sec"};
}

// A line's fields, which -x joins and -j names.
class PerfFields {
 public:
  PerfFields(const Frame& frame, const PerfLayout& layout) : layout_(&layout) {
    if (!frame.is_summary) {
      add("interval", fmt::format("{:{}.9f}", frame.end_seconds, layout.separator ? 16 : 1));
    } else if (layout.has_intervals && layout.separator && layout.labels_summary) {
      fields_.push_back(fmt::format("{:>16}", "summary"));
    }
  }

  void add(const char* key, const std::string& number) {
    fields_.push_back(layout_->separator ? number : fmt::format(R"("{}" : {})", key, number));
  }
  void add_text(const char* key, const std::string& text) {
    add(key, layout_->separator ? printable(text) : std::string(trim(json_line(Json(text)))));
  }
  void add_empty(std::size_t count) {
    if (layout_->separator) fields_.resize(fields_.size() + count);
  }

  void add_place(const EventPlace& place) {
    static constexpr std::array keys{"", "cpu", "core", "die", "socket", "node", "thread"};
    const Aggregation by = layout_->aggregation;
    if (by == Aggregation::none) return;
    const bool is_bare_number =
        by == Aggregation::cpu && !layout_->separator && !place.name.empty();
    add_text(keys.at(static_cast<std::size_t>(by)),
             is_bare_number ? place.name.substr(3) : place.name);
    if (by != Aggregation::cpu && by != Aggregation::thread)
      add("aggregate-number", std::to_string(place.cpus));
  }

  void add_metric(const std::optional<PerfMetric>& metric) {
    if (!metric && layout_->separator) {
      add_empty(2);
      return;
    }
    const PerfMetric shown = metric.value_or(PerfMetric{});
    add("metric-value",
        fmt::format("{:.{}f}", shown.value, layout_->separator ? shown.decimals : 6));
    add_text("metric-unit", shown.unit);
  }

  [[nodiscard]] std::string line() const {
    const auto& separator = layout_->separator;
    return separator ? fmt::format("{}\n", fmt::join(fields_, *separator))
                     : fmt::format("{{{}}}\n", fmt::join(fields_, ", "));
  }

 private:
  const PerfLayout* layout_;
  std::vector<std::string> fields_;
};

// perf's format cannot mark a count as partial, so a partial one is shown as not counted.
std::string perf_value(const EventRow& row, const PerfUnit& unit, bool is_json) {
  const auto value = row.reading.whole();
  if (!value) return row.is_refused ? "<not supported>" : "<not counted>";
  return fmt::format("{:.{}f}", *value * unit.per_base_unit, is_json ? 6 : unit.decimals);
}

std::string perf_event_name(const EventRow& row, const PerfLayout& layout) {
  std::string name = row.name;
  const bool was_narrowed =
      row.mode == CountMode::user && !layout.has_chosen_mode && !row.names_its_mode;
  if (was_narrowed) name += name.ends_with('/') ? "u" : ":u";
  return row.place.pmu.empty() ? name : fmt::format("{} [{}]", name, row.place.pmu);
}

std::string event_line(const Frame& frame, const PerfLayout& layout, const EventRow& row,
                       double clock_seconds) {
  const PerfUnit unit = perf_unit_of(row);
  PerfFields fields(frame, layout);
  fields.add_place(row.place);
  fields.add_text("counter-value", perf_value(row, unit, !layout.separator));
  fields.add_text("unit", unit.name);
  fields.add_text("event", perf_event_name(row, layout));
  if (!layout.cgroup.empty()) fields.add_text("cgroup", layout.cgroup);
  if (frame.runs > 1) {
    fields.add("variance",
               fmt::format("{:.2f}{}", 100 * row.relative_error, layout.separator ? "%" : ""));
  }
  fields.add("event-runtime", fmt::format("{:.0f}", 1e9 * row.running_seconds));
  fields.add("pcnt-running", fmt::format("{:.2f}", 100 * row.reading.running_fraction.value_or(1)));
  fields.add_metric(metric_beside(row, frame.seconds, clock_seconds));
  return fields.line();
}

// As in perf, rows per CPU, socket and so on replace their total. An event without such rows is
// listed under the first place or, if it has no value, under every place.
EventRows perf_rows(const EventRows& rows, Aggregation by) {
  std::vector<EventPlace> places;
  std::set<std::string> seen;
  for (const EventRow& row : rows) {
    if (!row.place.name.empty() && seen.insert(row.place.name).second)
      places.push_back({row.place.name, "", row.place.cpus});
  }
  EventRows shown;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    if (row->place.is_total() && row + 1 != rows.end() && !(row + 1)->place.is_total()) continue;
    if (!row->place.name.empty() || places.empty()) {
      shown.push_back(*row);
      continue;
    }
    for (const EventPlace& place :
         std::span(places).first(row->reading.value ? 1 : places.size())) {
      shown.push_back(*row);
      shown.back().place = {place.name, row->place.pmu, place.cpus};
    }
  }
  if (by == Aggregation::cpu || by == Aggregation::thread) return shown;
  sort_stably(shown, natural_less, [](const EventRow& row) { return row.place.name; });
  return shown;
}

}  // namespace

std::string perf_event_lines(const Frame& frame, const PerfLayout& layout) {
  const EventRows rows = perf_rows(frame.of<EventRows>(), layout.aggregation);
  std::map<std::string, double> clocks;
  for (const EventRow& row : rows) {
    if (is_clock_row(row)) clocks.emplace(row.place.name, row.reading.whole().value_or(0));
  }
  std::string text;
  for (const EventRow& row : rows) text += event_line(frame, layout, row, clocks[row.place.name]);
  return text;
}

std::string perf_metric_line(const Frame& frame, const PerfLayout& layout, const std::string& name,
                             std::optional<double> value) {
  if (!value && !layout.separator) return {};
  PerfFields fields(frame, layout);
  if (layout.separator) fields.add_place({});
  fields.add_empty(5 + (layout.cgroup.empty() ? 0U : 1U) + (frame.runs > 1 ? 1U : 0U));
  fields.add("metric-value", value ? fmt::format("{:.6g}", *value) : "");
  fields.add_text("metric-unit", name);
  return fields.line();
}

}  // namespace bytelane
