#include <algorithm>

#include "base/units.hpp"
#include "views/findings_view.hpp"
#include "views/json.hpp"
#include "views/reports/reports.hpp"

namespace bytelane {
namespace {

constexpr std::string_view cycle_columns =
    "sum terms count unit cycles spread source mode resolution read_cost read_nanoseconds samples "
    "refused unavailable";
constexpr auto below_resolution = "the sum takes less than this source can resolve";

Json cycles_document(const CycleTiming& timing) {
  Json json = document("cycles");
  json["sum"] = timing.sum;
  json["terms"] = timing.terms;
  json["count"] = whole_or_null(timing.count);
  json["unit"] = name_of(timing.unit);
  json["cycles"] = timing.unit == CycleUnit::core_cycles ? whole_or_null(timing.count) : Json();
  json["spread"] = or_null(timing.spread);
  json["source"] = name_of(timing.source);
  json["mode"] = timing.user_space_only ? "user" : "all";
  json["resolution"] = timing.resolution;
  json["read_cost"] = timing.read_cost;
  json["read_nanoseconds"] = timing.read_nanoseconds;
  json["samples"] = timing.samples;
  json["refused"] = timing.refused;
  if (!timing.count) json["unavailable"] = below_resolution;
  json["findings"] = findings_json(timing.findings);
  return json;
}

}  // namespace

std::string render(const Style& style, const CycleTiming& timing) {
  if (style.format != Format::table)
    return for_programs(style, cycles_document(timing), cycle_columns);
  std::string unit = name_of(timing.unit);
  std::ranges::replace(unit, '_', ' ');
  std::string took = fmt::format("not measured: {}", below_resolution);
  if (timing.count) {
    took = fmt::format("{} {}, the median of {} runs", format_count(*timing.count), unit,
                       format_count(static_cast<double>(timing.samples)));
  }
  if (timing.spread) took += ", spread " + format_percent(*timing.spread, 1);
  if (timing.refused > 0) took += fmt::format("; {} more were refused", timing.refused);
  std::string source = describe(timing.source);
  if (timing.user_space_only) source += "; user space only";
  if (timing.resolution > 1) source += fmt::format("; in steps of {}", timing.resolution);
  Table table("ll");
  table.add({{fmt::format("Sum of 1 to {}", timing.terms)}, {std::to_string(timing.sum)}});
  table.add({{"It took"}, {took}});
  table.add({{"Source"}, {source}});
  table.add(
      {{"Cost of a read"},
       {fmt::format("{} {}, subtracted above; {} of wall time", format_fixed(timing.read_cost, 1),
                    unit, format_seconds(timing.read_nanoseconds / 1e9))}});
  return table.render(style) + findings_text(style, timing.findings);
}

}  // namespace bytelane
