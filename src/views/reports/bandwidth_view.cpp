#include <algorithm>

#include "base/units.hpp"
#include "views/findings_view.hpp"
#include "views/reports/figures.hpp"
#include "views/reports/reports.hpp"

namespace bytelane {
namespace {

constexpr std::string_view bandwidth_columns =
    "kernel threads size_bytes cpu_node memory_node bytes_per_second spread disturbed "
    "bus_bytes_per_second counted_bytes_per_second variant huge_page_fraction unavailable";

Json bandwidth_json(const BandwidthRow& row) {
  Json json{{"kernel", row.kernel}, {"threads", row.threads}, {"size_bytes", row.size_bytes}};
  add_figure(json, "bytes_per_second", row.bytes_per_second);
  json["bus_bytes_per_second"] = or_null(row.bus_bytes_per_second);
  json["variant"] = row.variant;
  json["streaming_stores"] = row.streaming_stores;
  json["huge_page_fraction"] = or_null(row.huge_page_fraction);
  return json;
}

Json bandwidth_document(const BandwidthResult& result) {
  Json json = experiment_document("bandwidth", result);
  for (const auto& row : result.rows) json["results"].push_back(bandwidth_json(row));
  json["nodes"] = Json::array();
  for (const auto& cell : result.nodes) {
    Json row{{"cpu_node", cell.cpu_node}, {"memory_node", cell.memory_node}};
    row.update(cell.row ? bandwidth_json(*cell.row)
                        : Json{{"bytes_per_second", nullptr}, {"unavailable", cell.unavailable}});
    json["nodes"].push_back(std::move(row));
  }
  return json;
}

std::string node_matrix(const Style& style, const std::vector<NodeCell>& cells) {
  if (cells.empty()) return {};
  const auto columns = static_cast<std::size_t>(
      std::ranges::count(cells, cells.front().cpu_node, &NodeCell::cpu_node));
  Table table("l" + std::string(2 * columns, 'r'));
  std::vector<std::string> heading{"GB/s, memory on"};
  std::vector<Finding> gaps;
  std::vector<std::vector<Cell>> lines;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const NodeCell& cell = cells[index];
    if (index < columns) {
      heading.insert(heading.end(), {fmt::format("node {}", cell.memory_node), "spread "});
    }
    if (index == 0 || cell.cpu_node != cells[index - 1].cpu_node) {
      lines.push_back({{fmt::format("threads on node {}", cell.cpu_node)}});
    }
    lines.back().push_back(cell.row ? rate_cell(cell.row->bytes_per_second.median) : Cell{"-"});
    lines.back().push_back(cell.row ? spread_cell(cell.row->bytes_per_second) : Cell{});
    if (!cell.row) {
      gaps.push_back({.where = fmt::format("node {} to node {}", cell.cpu_node, cell.memory_node),
                      .evidence = cell.unavailable});
    }
  }
  table.add_heading(heading);
  for (auto& line : lines) table.add(std::move(line));
  return table.render(style) + findings_text(style, gaps);
}

}  // namespace

std::string render(const Style& style, const BandwidthResult& result) {
  if (style.format != Format::table) {
    const Json json = bandwidth_document(result);
    return for_programs(style, json, bandwidth_columns, "results") +
           (style.format == Format::csv ? csv_rows(bandwidth_columns, json["nodes"]) : "");
  }
  if (result.rows.empty()) return findings_text(style, result.findings);
  const bool counted = result.rows.front().bytes_per_second.counted_bytes_per_second.has_value();
  Table table("lrrrrrrl");
  table.add_heading({"GB/s", "threads", "size", "program", "spread ", "bus",
                     counted ? "counted" : "", "best variant"});
  for (const auto& row : result.rows) {
    table.add({{row.kernel},
               {std::to_string(row.threads)},
               {format_size(row.size_bytes)},
               rate_cell(row.bytes_per_second.median),
               spread_cell(row.bytes_per_second),
               rate_cell(row.bus_bytes_per_second),
               counted ? rate_cell(row.bytes_per_second.counted_bytes_per_second) : Cell{},
               {row.variant, Tone::faint}});
  }
  std::string text = title(style, "Memory bandwidth") + table.render(style) + "\n";
  text += paragraph(
      style, "",
      fmt::format("'program' is what the loop reads and writes. 'bus' is modelled: an ordinary "
                  "store first reads its line. {}{}",
                  counted ? "'counted' is the whole machine's DRAM traffic meanwhile. " : "",
                  huge_page_sentence(result.rows.front().huge_page_fraction)));
  if (!result.nodes.empty()) {
    text += "\n" + title(style, "Between NUMA nodes: " + result.rows.front().kernel) +
            node_matrix(style, result.nodes);
  }
  return text + findings_text(style, result.findings);
}

}  // namespace bytelane
