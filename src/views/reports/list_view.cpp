#include <algorithm>
#include <span>

#include "base/numbers.hpp"
#include "views/json.hpp"
#include "views/reports/reports.hpp"

namespace bytelane {
namespace {

constexpr std::string_view list_columns =
    "name pmu type config config1 config2 available unavailable description";
constexpr std::size_t most_description_bytes = 90;

Json events_json(const std::vector<ListedEvent>& events) {
  Json rows = Json::array();
  for (const auto& event : events) {
    Json row{{"name", event.name}, {"pmu", event.pmu}};
    add_code(row, event.code);
    row["description"] = event.description;
    row["available"] = or_null(event.available);
    if (!event.unavailable.empty()) row["unavailable"] = event.unavailable;
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string instance_prefix(const std::string& pmu) { return pmu.substr(0, pmu.rfind('_') + 1); }

// PMU instances that differ only in their number share a line.
bool shares_line(const ListedEvent& first, const ListedEvent& other) {
  return first.name == other.name && first.available == other.available && first.code &&
         other.code && first.code->config == other.code->config &&
         instance_prefix(first.pmu) == instance_prefix(other.pmu) &&
         parse_int(other.pmu.substr(instance_prefix(other.pmu).size())).has_value();
}

std::string shortened(const std::string& description) {
  if (description.size() <= most_description_bytes) return description;
  return description.substr(0, description.rfind(' ', most_description_bytes)) + " ...";
}

std::vector<Cell> line_of(std::span<const ListedEvent> instances) {
  const ListedEvent& event = instances.front();
  std::vector<int> types;
  for (const auto& instance : instances) {
    if (instance.code) types.push_back(static_cast<int>(instance.code->type));
  }
  std::ranges::sort(types);
  Cell opens{"?"};
  if (event.available) opens = *event.available ? Cell{"yes", Tone::good} : Cell{"no", Tone::faint};
  return {{event.name},
          {instances.size() > 1 ? instance_prefix(event.pmu) + "*" : event.pmu},
          {event.code ? fmt::format("({}, {:#x})", format_number_list(types), event.code->config)
                      : "-"},
          opens,
          {shortened(event.description)}};
}

}  // namespace

std::string render(const Style& style, const std::vector<ListedEvent>& events) {
  if (style.format != Format::table) {
    Json json = document("list");
    json["events"] = events_json(events);
    return for_programs(style, json, list_columns, "events");
  }
  if (events.empty()) return "No event matches.\n";
  Table table("lllll");
  table.add_heading({"event", "pmu", "(type, config)", "opens", "description"});
  for (auto first = events.begin(); first != events.end();) {
    const auto last = std::find_if_not(first + 1, events.end(), [&](const ListedEvent& other) {
      return shares_line(*first, other);
    });
    table.add(line_of({first, last}));
    first = last;
  }
  return table.render(style) + "\n" +
         paragraph(style, "",
                   "An event that opens may still count nothing: 'bytelane selftest' checks that. "
                   "'bytelane doctor' says why events do not open.");
}

}  // namespace bytelane
