#include "views/style.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace bytelane {

std::string paint(const Style& style, Tone tone, std::string_view text) {
  static constexpr std::array codes{"", "1", "2", "32", "33", "31"};
  if (!style.colour || tone == Tone::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

std::string title(const Style& style, const std::string& text) {
  return paint(style, Tone::heading, text) + "\n\n";
}

std::string paragraph(const Style& style, std::string_view lead, std::string_view text) {
  const std::size_t indent = display_width(lead);
  std::string lines(lead);
  std::size_t column = indent;
  const std::string safe = printable(text);
  const auto all_words = words(safe);
  for (auto word = all_words.begin(); word != all_words.end(); ++word) {
    std::string piece(*word);
    // A command after "...:" stays on one line, so that it can be copied.
    if (piece == "sudo" && (word == all_words.begin() || (word - 1)->ends_with(':'))) {
      while (word + 1 != all_words.end() && !piece.ends_with(',')) {
        piece += " " + std::string(*++word);
      }
    }
    if (column > indent) {
      const bool fits = column + 1 + display_width(piece) <= style.columns;
      lines += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    lines += piece;
    column += display_width(piece);
  }
  return lines + "\n";
}

std::string bar(const Style& style, double first, double second, std::size_t cells) {
  const auto cells_for = [&](double share) {
    return std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(cells));
  };
  std::string drawn;
  for (long cell = 0; cell < cells_for(first + second); ++cell) {
    if (cell < cells_for(first)) {
      drawn += style.unicode ? "█" : "#";
    } else {
      drawn += style.unicode ? "░" : "=";
    }
  }
  return drawn;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  bool in_colour_code = false;
  for (const char byte : text) {
    in_colour_code = in_colour_code || byte == '\x1b';
    if (!in_colour_code && (static_cast<unsigned char>(byte) & 0xc0U) != 0x80) ++width;
    if (byte == 'm') in_colour_code = false;
  }
  return width;
}

}  // namespace bytelane
