#pragma once

#include <string>
#include <string_view>

#include "analysis/status.hpp"
#include "bench/results.hpp"
#include "views/json.hpp"
#include "views/style.hpp"
#include "views/table.hpp"

// What the views of the bench experiments share.
namespace bytelane {

// The figure under `key`, its spread, whether it was disturbed, and any counted traffic.
void add_figure(Json& row, const char* key, const Figure& figure);
[[nodiscard]] Json experiment_document(std::string_view type, const Experiment& experiment);
// JSON, or else CSV of the document's results.
[[nodiscard]] std::string for_programs(const Style& style, const Json& document,
                                       std::string_view columns);

// "2.1%", with a "!" if the figure was disturbed.
[[nodiscard]] Cell spread_cell(const Figure& figure);
[[nodiscard]] Cell rate_cell(const std::optional<double>& bytes_per_second);
[[nodiscard]] Cell status_cell(Status status);
[[nodiscard]] std::string format_nanoseconds(double nanoseconds);
[[nodiscard]] std::string huge_page_sentence(const std::optional<double>& fraction);
[[nodiscard]] std::string title(const Style& style, const std::string& text);

}  // namespace bytelane
