#include "views/page/page.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "views/findings_view.hpp"

namespace bytelane {
namespace {

constexpr std::size_t most_unfolded_findings = 4;

std::string paragraph_html(const char* kind, const std::string& text) {
  return text.empty() ? "" : fmt::format("<p class=\"{}\">{}</p>\n", kind, html_text(text));
}

const char* class_of(Tone tone) {
  if (tone == Tone::good) return " good";
  if (tone == Tone::bad) return " bad";
  return tone == Tone::faint ? " faint" : "";
}

std::string list_html(const std::vector<Finding>& findings,
                      const std::vector<std::size_t>& chosen) {
  std::vector<Finding> shown;
  shown.reserve(chosen.size());
  for (const std::size_t at : chosen) shown.push_back(findings[at]);
  shown = with_each_fix_once(std::move(shown));
  std::string html;
  for (std::size_t at = 0; at < shown.size(); ++at) {
    const Finding& finding = shown[at];
    html += finding_html(finding,
                         fmt::format("<p><b class=\"severity\">{}</b> <b>{}</b></p>",
                                     name_of(finding.severity), html_text(finding.where)),
                         {}, fmt::format("finding-{}", chosen[at]));
  }
  return html;
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string html_of(const Page& page) {
  return fmt::format(
      R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>bytelane: {0}</title>
<style>
{1}</style>
<body>
<h1>{0}</h1>
{2}{3}{4}{5}{6}</body>
</html>
)",
      html_text(page.title), embedded_page_style, paragraph_html("facts", page.facts),
      paragraph_html("label", page.label), paragraph_html("verdict", page.verdict),
      paragraph_html("explanation", page.explanation), page.body);
}

std::string chart_scripts(const Json& data) {
  std::string escaped;
  for (const char letter : json_line(data))
    escaped += letter == '<' ? "\\u003c" : std::string(1, letter);
  return fmt::format(
      "<noscript><p>The charts need JavaScript. They use no network.</p></noscript>\n"
      "<script type=\"application/json\" id=\"data\">{}</script>\n<script>\n{}</script>\n"
      "<script>\n{}</script>\n",
      escaped, embedded_chart_library, embedded_page_script);
}

std::string finding_html(const Finding& finding, std::string_view heading, std::string_view details,
                         std::string_view id) {
  return fmt::format(
      "<div class=\"finding {}\"{}>\n{}\n<p>{}</p>\n{}{}</div>\n", name_of(finding.severity),
      id.empty() ? "" : fmt::format(" id=\"{}\"", id), heading, html_text(finding.evidence),
      details,
      finding.advice.empty() ? "" : "<p><b>Fix:</b> " + html_text(finding.advice) + "</p>\n");
}

std::string findings_html(const std::vector<Finding>& findings) {
  std::vector<std::size_t> shown;
  std::vector<std::size_t> more;
  std::vector<std::size_t> notes;
  for (std::size_t at = 0; at < findings.size(); ++at) {
    const bool is_repeat = std::ranges::any_of(
        shown, [&](std::size_t other) { return findings[at].repeats(findings[other]); });
    if (findings[at].severity == Severity::note) {
      notes.push_back(at);
    } else {
      (is_repeat || shown.size() == most_unfolded_findings ? more : shown).push_back(at);
    }
  }
  return list_html(findings, shown) +
         folded_html(format_quantity(more.size(), "more problem"), list_html(findings, more)) +
         folded_html(format_quantity(notes.size(), "note") + ", including what was not measured",
                     list_html(findings, notes));
}

std::string table_html(std::string_view alignments, const std::vector<std::string>& heading,
                       const std::vector<std::vector<Cell>>& rows) {
  if (rows.empty()) return {};
  const auto cell_html = [&](const char* tag, std::size_t column, const Cell& cell) {
    return fmt::format("<{0} class=\"{1}{2}\">{3}</{0}>", tag,
                       alignments.at(column) == 'r' ? "number" : "words", class_of(cell.tone),
                       html_text(cell.text));
  };
  std::string html = "<div class=\"wide\" tabindex=\"0\"><table class=\"figures\">\n<tr>";
  for (std::size_t column = 0; column < heading.size(); ++column)
    html += cell_html("th", column, {heading[column]});
  for (const auto& row : rows) {
    html += "</tr>\n<tr>";
    for (std::size_t column = 0; column < row.size(); ++column)
      html += cell_html("td", column, row[column]);
  }
  return html + "</tr>\n</table></div>\n";
}

std::string folded_html(std::string_view title, std::string_view content) {
  if (content.empty()) return {};
  return fmt::format("<details><summary>{}</summary>\n{}</details>\n", html_text(title), content);
}

std::string preformatted_html(std::string_view text) {
  std::string lines;
  for (const auto line : split(text, '\n')) lines += html_text(line) + "\n";
  return text.empty() ? "" : R"(<pre class="wide" tabindex="0">)" + lines + "</pre>\n";
}

}  // namespace bytelane
