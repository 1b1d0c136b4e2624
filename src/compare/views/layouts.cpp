#include <fmt/format.h>

#include <cctype>

#include "base/text.hpp"
#include "compare/views/views.hpp"

namespace bytelane::compare {
namespace {

// Whatever could be markup, HTML, a link or an emoji becomes a character reference.
std::string as_markdown_text(std::string_view raw) {
  const std::string text = printable(raw);
  const auto is_word_at = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool is_marked =
        contains("\\`*~[]<>&|!$#@", {&letter, 1}) ||
        (letter == '_' && !(is_word_at(at - 1) && is_word_at(at + 1))) ||
        (letter == ':' && at + 1 < text.size() && text[at + 1] != ' ') ||
        (letter == '.' && at >= 3 && equal_ignoring_case(text.substr(at - 3, 3), "www"));
    safe += is_marked ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    // GitHub looks for people and issues after it has decoded those. A word joiner stops it.
    if (letter == '@' || letter == '#') safe += "&#8288;";
  }
  return safe;
}

}  // namespace

std::string remarks_text(const Style& style, const Sheet& sheet) {
  std::string text;
  for (const auto& [lead, remark, fix, severity] : sheet.remarks) {
    text += paragraph(style, lead + ": ", remark);
    if (!fix.empty()) text += paragraph(style, " fix: ", fix);
  }
  return text;
}

std::string terminal_text(const Style& style, const Sheet& sheet) {
  std::string text = title(style, printable(sheet.headline));
  for (const std::string& line : sheet.introduction) text += printable(line) + "\n";
  if (!sheet.rows.empty()) {
    Table table(sheet.alignments);
    table.add_heading(sheet.heading);
    for (const auto& row : sheet.rows) table.add(row);
    text += "\n" + table.render(style);
  }
  return text + (sheet.remarks.empty() ? "" : "\n") + remarks_text(style, sheet);
}

std::string markdown(const Sheet& sheet) {
  std::string text = fmt::format("### bytelane: {}\n\n", as_markdown_text(sheet.headline));
  for (const std::string& line : sheet.introduction) text += "- " + as_markdown_text(line) + "\n";
  if (!sheet.rows.empty()) {
    text += "\n|";
    for (const std::string& title : sheet.heading) text += " " + title + " |";
    text += "\n|";
    for (const char alignment : sheet.alignments) text += alignment == 'r' ? "---:|" : "---|";
    for (const auto& row : sheet.rows) {
      text += "\n|";
      for (const auto& [content, tone] : row) {
        const char* emphasis = tone == Tone::bad || tone == Tone::good ? "**" : "";
        text += fmt::format(" {0}{1}{0} |", emphasis, as_markdown_text(content));
      }
    }
    text += "\n";
  }
  for (const auto& [lead, remark, fix, severity] : sheet.remarks) {
    text += fmt::format("\n**{}:** {}{}\n", lead, as_markdown_text(remark),
                        fix.empty() ? "" : ". Fix: " + as_markdown_text(fix));
  }
  return text;
}

}  // namespace bytelane::compare
