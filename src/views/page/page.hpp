#pragma once

#include "analysis/finding.hpp"
#include "views/json.hpp"
#include "views/table.hpp"

// What the HTML pages of report, survey, where and diff share. Each is one file that needs no
// network.
namespace bytelane {

// From data/page, and Chart.js as the build found it.
extern const std::string_view embedded_page_style;
extern const std::string_view embedded_page_script;
extern const std::string_view embedded_chart_library;

inline constexpr Style page_style{.unicode = true, .columns = 110};

// Only `body` is HTML.
struct Page {
  std::string title;
  std::string facts;
  std::string label;  // the user's own warning: "Emulated"
  std::string verdict;
  std::string explanation;  // of the verdict
  std::string body;
};

[[nodiscard]] std::string html_of(const Page& page);

// All of the user's text passes through here, or through chart_scripts.
[[nodiscard]] std::string html_text(std::string_view text);
// The end of a body that has charts. data/page/main.js chooses by data["kind"] what to draw.
[[nodiscard]] std::string chart_scripts(const Json& data);

// `heading` and `details` are HTML.
[[nodiscard]] std::string finding_html(const Finding& finding, std::string_view heading,
                                       std::string_view details = {}, std::string_view id = {});
// The gravest are shown, and the rest folded. The nth has the id "finding-n".
[[nodiscard]] std::string findings_html(const std::vector<Finding>& findings);
// `alignments` is as Table takes it.
[[nodiscard]] std::string table_html(std::string_view alignments,
                                     const std::vector<std::string>& heading,
                                     const std::vector<std::vector<Cell>>& rows);
// `content` is HTML.
[[nodiscard]] std::string folded_html(std::string_view title, std::string_view content);
// Of text that was laid out for a terminal.
[[nodiscard]] std::string preformatted_html(std::string_view text);

}  // namespace bytelane
