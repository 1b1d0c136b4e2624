#include "compare/input/documents.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace bytelane::compare {
namespace {

// The limit keeps products of squares finite.
std::optional<double> number_from(const Document& value, std::string_view key) {
  if (value.is_null()) return std::nullopt;
  if (!value.is_number() || std::abs(value.get<double>()) > 1e30)
    throw bad_input("a result is damaged: '{}' is not a valid number", key);
  return value.get<double>();
}

}  // namespace

const Document& field(const Document& object, std::string_view key) {
  static const Document null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

const Document& rows_in(const Document& object, std::string_view key) {
  const Document& rows = field(object, key);
  if (!rows.is_null() && !rows.is_array())
    throw bad_input("a result is damaged: '{}' is not a list", key);
  return rows;
}

std::string text_in(const Document& object, std::string_view key) {
  const Document& value = field(object, key);
  return value.is_null() ? "" : value.get<std::string>();
}

std::optional<double> number_in(const Document& object, std::string_view key) {
  return number_from(field(object, key), key);
}

std::optional<int> whole_in(const Document& object, std::string_view key) {
  const auto number = number_in(object, key);
  return number ? std::optional(static_cast<int>(std::clamp(*number, -1e9, 1e9))) : std::nullopt;
}

bool flag_in(const Document& object, std::string_view key) { return field(object, key) == true; }

Quantity quantity_in(const Document& row, const std::string& key, const std::string& place,
                     const std::string& name, const std::string& unit) {
  const std::string method = text_in(row, "method");
  Quantity quantity{
      .place = place,
      .name = name,
      .unit = unit,
      .key = key_of(place, name),
      .basis = Basis{method == "scaled" ? "counted" : method,
                     unit == "seconds" ? "" : text_in(row, "mode"), text_in(row, "scope")},
      .is_exact = method == "modelled"};
  const auto value = number_in(row, key);
  if (!value) {
    quantity.missing = text_in(row, "unavailable");
    if (quantity.missing.empty()) quantity.missing = "it was not measured";
    return quantity;
  }
  // An estimate of DRAM traffic is always partial, and in the same way.
  if (flag_in(row, "partial") && (method != "estimated" || row.contains("partial_reason"))) {
    const std::string reason = text_in(row, "partial_reason");
    quantity.has_gap = true;
    quantity.missing = "only a part was measured" + (reason.empty() ? "" : ": " + reason);
    return quantity;
  }
  for (const Document& run : rows_in(field(row, "each_run"), key)) {
    const auto own = number_from(run, key);
    if (!own) quantity.missing = "some of the runs do not have it";
    quantity.runs.push_back(own.value_or(0));
  }
  if (quantity.runs.empty()) quantity.runs = {*value};
  quantity.has_gap = !quantity.missing.empty();
  if (quantity.has_gap) quantity.runs.clear();
  return quantity;
}

Finding finding_in(const Document& row) {
  const auto* severity = std::ranges::find(severity_names, text_in(row, "severity"));
  return {text_in(row, "code"),
          severity == severity_names.end()
              ? Severity::note
              : static_cast<Severity>(severity - severity_names.begin()),
          text_in(row, "where"), text_in(row, "evidence"), text_in(row, "advice")};
}

std::optional<Result> result_of(const Document& document) {
  if (number_in(document, "schema") > 1 || number_in(document, "format_version") > 1)
    throw Error(ErrorKind::bad_input, "it is from a later bytelane", "upgrade this one");
  const Document& machine = field(document, "machine");
  Result result{.type = text_in(document, "type"),
                .subject = text_in(document, "subject"),
                .machine = MachineFacts{text_in(machine, "cpu"), text_in(machine, "kernel"),
                                        flag_in(machine, "virtual")},
                .exit_status = whole_in(document, "exit_status").value_or(0)};
  for (const Document& row : rows_in(document, "findings")) {
    Finding finding = finding_in(row);
    std::string key = key_of(finding.code, finding.where);
    result.findings.push_back({std::move(key), std::move(finding)});
  }
  if (result.type == "summary") {
    read_summary(document, result);
  } else if (result.type == "regions") {
    read_regions(document, result);
  } else if (result.type == "where") {
    read_where(document, result);
  } else if (!read_bench(document, result)) {
    return std::nullopt;
  }
  return result;
}

}  // namespace bytelane::compare
