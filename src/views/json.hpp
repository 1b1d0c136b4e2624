#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "analysis/link_traffic.hpp"
#include "analysis/reading.hpp"
#include "base/machine_facts.hpp"
#include "views/style.hpp"

// What the JSON and CSV forms of all results share.
namespace bytelane {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json document(std::string_view type);
[[nodiscard]] std::string json_line(const Json& document);

template <typename Value>
[[nodiscard]] Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}
[[nodiscard]] Json text_or_null(const std::string& text);
// Counts and bytes are whole numbers, though scaling makes fractions of them.
[[nodiscard]] Json whole_or_null(const std::optional<double>& value);
[[nodiscard]] const char* name_of(Scope scope);
[[nodiscard]] Json findings_json(const std::vector<Finding>& findings);
[[nodiscard]] Json value_in(std::string_view unit, const std::optional<double>& value);
// Null if it is not known.
[[nodiscard]] Json machine_json(const MachineFacts& machine);
// The reading's method and scope, and why it is missing or partial.
void add_provenance(Json& row, const Reading& reading, Scope scope);
// "tx_bytes", "tx_bytes_per_second" and so on, for the prefix "tx".
void add_traffic(Json& row, const std::string& prefix, const LinkTraffic& traffic,
                 bool with_quantiles);
// type, config, config1 and config2; null without a code.
void add_code(Json& row, const std::optional<EventCode>& code);

// `columns` are JSON field names, separated by spaces; "a.b" is nested. A missing one stays empty.
[[nodiscard]] std::string csv_heading(std::string_view columns);
[[nodiscard]] std::string csv_rows(std::string_view columns, const Json& rows,
                                   const Json& shared_fields = Json::object());

// The document as JSON, or else as CSV: a line for each of its `rows`, or for itself if none are
// named.
[[nodiscard]] std::string for_programs(const Style& style, const Json& document,
                                       std::string_view columns, const char* rows = nullptr);

}  // namespace bytelane
