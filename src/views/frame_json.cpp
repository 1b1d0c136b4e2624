#include <array>

#include "views/frame_view.hpp"
#include "views/json.hpp"

namespace bytelane {
namespace {

constexpr std::string_view frame_columns =
    "type time_seconds seconds kind name value unit mode level ratio.name ratio.value ratio.method "
    "socket channel rank bank read_bytes write_bytes read_bytes_per_second write_bytes_per_second "
    "bytes_per_second status running_fraction spread method scope partial partial_reason "
    "unavailable code severity where evidence advice";

template <typename Enum, std::size_t size>
const char* name_in(const std::array<const char*, size>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

void add_provenance(Json& row, const Reading& reading, Scope scope) {
  const bool measured = reading.value || reading.partial;
  row["running_fraction"] = or_null(reading.running_fraction);
  row["method"] = measured
                      ? Json(name_in(std::array{"counted", "scaled", "estimated"}, reading.method))
                      : Json();
  row["scope"] = name_of(scope);
  if (reading.partial) row["partial"] = true;
  if (reading.missing) {
    row[reading.value ? "partial_reason" : "unavailable"] = reading.missing->cause;
  }
}

Json value_in(const std::string& unit, const std::optional<double>& value) {
  return unit == "count" || unit == "bytes" ? whole_or_null(value) : or_null(value);
}

Json event_json(const EventRow& event, int runs) {
  Json row{{"name", event.name},
           {"value", value_in(event.unit, event.reading.value)},
           {"unit", event.unit},
           {"mode", name_in(std::array{"all", "user", "kernel"}, event.mode)}};
  add_provenance(row, event.reading, event.scope);
  if (!event.level.empty()) row["level"] = event.level;
  if (runs > 1) row["spread"] = or_null(event.spread);
  for (const auto& part : event.parts) {
    row["parts"].push_back({{"pmu", part.pmu}, {"value", value_in(event.unit, part.value)}});
  }
  if (event.ratio) {
    Json& ratio = row["ratio"] = {{"name", event.ratio->name},
                                  {"value", or_null(event.ratio->reading.value)}};
    add_provenance(ratio, event.ratio->reading, event.scope);
    ratio.erase("running_fraction");
  }
  return row;
}

Json dram_json(const DramRow& dram) {
  Json row;
  add_place(row, dram.place);
  row["group"] = nullptr;
  row["read_bytes"] = whole_or_null(dram.read.value);
  row["write_bytes"] = whole_or_null(dram.write.value);
  row["read_bytes_per_second"] = or_null(dram.read.per_second);
  row["write_bytes_per_second"] = or_null(dram.write.per_second);
  row["bytes_per_second"] = or_null(dram.total.per_second);
  for (const char* needs_a_limit :
       {"limit_bytes_per_second", "limit_source", "utilization", "measured_utilization"}) {
    row[needs_a_limit] = nullptr;
  }
  row["status"] = name_in(std::array{"OK", "IDLE", "UNKNOWN"}, dram.status);
  add_provenance(row, dram.total, dram.place.socket ? Scope::socket : Scope::machine);
  return row;
}

Json frame_document(const Frame& frame) {
  Json json = document(frame.is_summary ? "summary" : "interval");
  if (!frame.is_summary) json["time_seconds"] = frame.end_seconds;
  json["seconds"] = frame.seconds;
  if (frame.is_summary) json["runs"] = frame.runs;
  for (const char* array : {"events", "dram", "nvlink"}) json[array] = Json::array();
  for (const auto& row : frame.events) json["events"].push_back(event_json(row, frame.runs));
  for (const auto& row : frame.dram) json["dram"].push_back(dram_json(row));
  json["findings"] = findings_json(frame.findings);
  return json;
}

}  // namespace

std::string frame_json(const Frame& frame) { return json_line(frame_document(frame)); }

std::string frame_csv(const Frame& frame, bool with_heading) {
  Json json = frame_document(frame);
  std::string text = with_heading ? csv_heading(frame_columns) : "";
  for (const char* kind : {"events", "dram", "findings"}) {
    json["kind"] = kind;
    text += csv_rows(frame_columns, json[kind], json);
  }
  return text;
}

}  // namespace bytelane
