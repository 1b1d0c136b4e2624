#pragma once

#include <nlohmann/json.hpp>

#include "compare/result.hpp"

// From each kind of our JSON to a Result. A field of the wrong type throws.
namespace bytelane::compare {

using Document = nlohmann::json;

void read_summary(const Document& summary, Result& result);
void read_regions(const Document& report, Result& result);
void read_where(const Document& report, Result& result);
// False if the document is not the result of a bench experiment.
[[nodiscard]] bool read_bench(const Document& experiment, Result& result);

// These take an absent field for a null one.
[[nodiscard]] const Document& field(const Document& object, std::string_view key);
[[nodiscard]] const Document& rows_in(const Document& object, std::string_view key);
[[nodiscard]] std::string text_in(const Document& object, std::string_view key);
[[nodiscard]] std::optional<double> number_in(const Document& object, std::string_view key);
[[nodiscard]] std::optional<int> whole_in(const Document& object, std::string_view key);
[[nodiscard]] bool flag_in(const Document& object, std::string_view key);

// The figure in the field `key` of a row, with each run's value if the row has those.
[[nodiscard]] Quantity quantity_in(const Document& row, const std::string& key,
                                   const std::string& place, const std::string& name,
                                   const std::string& unit);
[[nodiscard]] Finding finding_in(const Document& row);

// None if the document's type has no figures.
[[nodiscard]] std::optional<Result> result_of(const Document& document);

}  // namespace bytelane::compare
