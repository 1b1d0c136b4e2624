#include <algorithm>

#include "base/units.hpp"
#include "views/findings_view.hpp"
#include "views/reports/figures.hpp"
#include "views/reports/reports.hpp"

// The two experiments on how memory is addressed: stride and alignment.
namespace bytelane {
namespace {

bool is_strided(const StridePoint& point) { return point.stride_bytes > 8U; }

std::string pattern_of(const StridePoint& point) {
  if (is_strided(point)) return "strided";
  return point.stride_bytes ? "sequential" : "random";
}

// The first two points are the sequential ones, and the last of a whole run is the random one.
std::string stride_lessons(const Style& style, const StrideResult& result) {
  if (result.interrupted || !result.points.front().bus_bytes_per_second) return {};
  for (const std::size_t index : {std::size_t{0}, std::size_t{1}, result.points.size() - 1}) {
    if (!result.points.at(index).nanoseconds.disturbance.empty()) return {};
  }
  const auto cost = [&](std::size_t index) { return result.points.at(index).nanoseconds.median; };
  return "\n" +
         paragraph(style, "Bursts: ",
                   fmt::format("DRAM sends a whole 64-byte line for any read, so a word costs "
                               "{:.1f}x as much if it is the only one used of its line.",
                               cost(1) / cost(0))) +
         paragraph(style, "Order:  ",
                   fmt::format("a line costs {:.1f}x as much in random order as in sequence. That "
                               "is what open rows, prefetchers and TLB hits are worth together; "
                               "timing cannot tell them apart.",
                               cost(result.points.size() - 1) / cost(1))) +
         paragraph(style, "", "'bus' is modelled: one line for each that is touched.");
}

}  // namespace

std::string render(const Style& style, const StrideResult& result) {
  if (style.format != Format::table) {
    Json json = experiment_document("stride", result);
    json["size_bytes"] = result.size_bytes;
    for (const auto& point : result.points) {
      Json row{{"pattern", pattern_of(point)}, {"stride_bytes", or_null(point.stride_bytes)}};
      add_figure(row, "nanoseconds", point.nanoseconds);
      row["bytes_per_second"] = point.bytes_per_second;
      row["bus_bytes_per_second"] = or_null(point.bus_bytes_per_second);
      json["results"].push_back(std::move(row));
    }
    return for_programs(style, json,
                        "pattern stride_bytes nanoseconds spread disturbed bytes_per_second "
                        "bus_bytes_per_second counted_bytes_per_second",
                        "results");
  }
  if (result.points.empty()) return findings_text(style, result.findings);
  double slowest = 0;
  for (const auto& point : result.points) slowest = std::max(slowest, point.nanoseconds.median);
  const bool counted = result.points.front().nanoseconds.counted_bytes_per_second.has_value();
  Table table("lrrrrrl");
  table.add_heading(
      {"pattern", "ns a read", "spread ", "used GB/s", "bus", counted ? "counted" : ""});
  for (const auto& point : result.points) {
    table.add({{is_strided(point) ? "stride " + format_size(point.stride_bytes.value_or(0))
                                  : pattern_of(point)},
               {format_nanoseconds(point.nanoseconds.median)},
               spread_cell(point.nanoseconds),
               rate_cell(point.bytes_per_second),
               rate_cell(point.bus_bytes_per_second),
               counted ? rate_cell(point.nanoseconds.counted_bytes_per_second) : Cell{},
               {bar(style, point.nanoseconds.median / slowest, 0, 24), Tone::good}});
  }
  return title(style, fmt::format("Independent 8-byte reads from {}, on one thread",
                                  format_size(result.size_bytes))) +
         table.render(style) + stride_lessons(style, result) +
         findings_text(style, result.findings);
}

std::string render(const Style& style, const AlignResult& result) {
  const auto over_aligned = [&](const AlignPoint& point) {
    const Figure& aligned =
        std::ranges::find(result.points, point.access, &AlignPoint::access)->nanoseconds;
    return aligned.disturbance.empty() ? std::optional(point.nanoseconds.median / aligned.median)
                                       : std::nullopt;
  };
  if (style.format != Format::table) {
    Json json = experiment_document("align", result);
    for (const auto& point : result.points) {
      Json row{{"placement", point.placement},
               {"access", point.access},
               {"offset_bytes", point.offset_bytes}};
      add_figure(row, "nanoseconds", point.nanoseconds);
      row["slowdown"] = or_null(over_aligned(point));
      json["results"].push_back(std::move(row));
    }
    return for_programs(style, json,
                        "placement access offset_bytes nanoseconds spread disturbed slowdown",
                        "results");
  }
  Table table("lrrrrrrrrr");
  table.add_heading(
      {"ns", "load", "", "spread ", "dependent load", "", "spread ", "store", "", "spread "});
  for (auto point = result.points.begin(); point != result.points.end();) {
    const std::string placement = point->placement;
    std::vector<Cell> cells{{placement}};
    std::ranges::replace(cells.front().text, '_', ' ');
    for (; point != result.points.end() && point->placement == placement; ++point) {
      const auto factor = over_aligned(*point);
      cells.insert(cells.end(), {{format_nanoseconds(point->nanoseconds.median)},
                                 {factor ? fmt::format("{:.1f}x", *factor) : "-"},
                                 spread_cell(point->nanoseconds)});
    }
    table.add(std::move(cells));
  }
  return title(style, "An 8-byte access in the L1 cache") + table.render(style) + "\n" +
         paragraph(style, "",
                   "Loads and stores may overlap; a dependent load waits for the one before. "
                   "Factors are relative to the aligned access.") +
         findings_text(style, result.findings);
}

}  // namespace bytelane
