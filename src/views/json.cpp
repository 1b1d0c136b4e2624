#include "views/json.hpp"

#include <array>
#include <cmath>

#include "base/text.hpp"

namespace bytelane {
namespace {

std::string csv_cell(const Json& value) {
  if (value.is_null()) return {};
  if (!value.is_string()) return value.dump();
  std::string text = printable(value.get<std::string>());
  // A spreadsheet would run these as formulas.
  if (trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

const Json* field_of(const Json& row, std::string_view dotted_name) {
  const Json* value = &row;
  for (const auto key : split(dotted_name, '.')) {
    const auto field = value->find(std::string(key));
    if (field == value->end()) return nullptr;
    value = &*field;
  }
  return value;
}

}  // namespace

Json document(std::string_view type) { return {{"schema", 1}, {"type", type}}; }

std::string json_line(const Json& document) {
  // dump() escapes only the control characters below 0x20. printable() escapes the others as
  // \uNNNN, except DEL, whose \xNN would not be valid JSON.
  const std::string text = document.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string line;
  for (const auto piece : split(text, '\x7f')) {
    if (!line.empty()) line += "\\u007f";
    line += printable(piece);
  }
  return line + "\n";
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json whole_or_null(const std::optional<double>& value) {
  if (!value) return {};
  return std::abs(*value) < 0x1p62 ? Json(std::llround(*value)) : Json(*value);
}

const char* name_of(Scope scope) {
  static constexpr std::array names{"command", "cgroup", "cpus", "socket", "machine", "gpu"};
  return names.at(static_cast<std::size_t>(scope));
}

Json findings_json(const std::vector<Finding>& findings) {
  Json rows = Json::array();
  for (const auto& finding : findings) {
    rows.push_back({{"code", finding.code},
                    {"severity", name_of(finding.severity)},
                    {"where", finding.where},
                    {"evidence", finding.evidence},
                    {"advice", finding.advice}});
    if (!finding.start_seconds) continue;
    rows.back()["start_seconds"] = *finding.start_seconds;
    rows.back()["duration_seconds"] = or_null(finding.duration_seconds);
  }
  return rows;
}

Json machine_json(const MachineFacts& machine) {
  if (machine.cpu.empty()) return {};
  return {{"cpu", machine.cpu},
          {"kernel", text_or_null(machine.kernel_release)},
          {"virtual", machine.is_virtual}};
}

void add_provenance(Json& row, const Reading& reading, Scope scope) {
  static constexpr std::array methods{"counted", "scaled", "estimated", "modelled"};
  row["running_fraction"] = or_null(reading.running_fraction);
  row["method"] = reading.value || reading.partial
                      ? Json(methods.at(static_cast<std::size_t>(reading.method)))
                      : Json();
  row["scope"] = name_of(scope);
  if (reading.partial) row["partial"] = true;
  if (reading.missing) {
    row[reading.value ? "partial_reason" : "unavailable"] = reading.missing->cause;
  }
}

Json value_in(std::string_view unit, const std::optional<double>& value) {
  return unit == "count" || unit == "bytes" ? whole_or_null(value) : or_null(value);
}

void add_traffic(Json& row, const std::string& prefix, const LinkTraffic& traffic,
                 bool with_quantiles) {
  row[prefix + "_bytes"] = whole_or_null(traffic.bytes);
  row[prefix + "_bytes_per_second"] = or_null(traffic.bytes_per_second);
  row[prefix + "_utilization"] = or_null(traffic.utilization);
  if (!with_quantiles) return;
  row[prefix + "_p95_bytes_per_second"] = or_null(traffic.p95_bytes_per_second);
  row[prefix + "_peak_bytes_per_second"] = or_null(traffic.peak_bytes_per_second);
}

void add_code(Json& row, const std::optional<EventCode>& code) {
  const auto hex = [&](std::uint64_t EventCode::*word) {
    return code ? Json(fmt::format("{:#x}", (*code).*word)) : Json();
  };
  row["type"] = code ? Json(code->type) : Json();
  row["config"] = hex(&EventCode::config);
  row["config1"] = hex(&EventCode::config1);
  row["config2"] = hex(&EventCode::config2);
}

std::string csv_heading(std::string_view columns) {
  return fmt::format("{}\n", fmt::join(words(columns), ","));
}

std::string csv_rows(std::string_view columns, const Json& rows, const Json& shared_fields) {
  const auto keys = words(columns);
  std::string text;
  for (const auto& row : rows) {
    for (const auto name : keys) {
      const Json* value = field_of(row, name);
      if (value == nullptr) value = field_of(shared_fields, name);
      if (value != nullptr) text += csv_cell(*value);
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

std::string for_programs(const Style& style, const Json& document, std::string_view columns,
                         const char* rows) {
  if (style.format == Format::json) return json_line(document);
  return csv_heading(columns) +
         csv_rows(columns, rows == nullptr ? Json::array({document}) : document.at(rows));
}

}  // namespace bytelane
