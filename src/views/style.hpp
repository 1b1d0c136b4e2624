#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bytelane {

enum class Format : std::uint8_t { table, json, csv };

enum class Tone : std::uint8_t { plain, heading, faint, good, doubtful, bad };

struct Style {
  Format format = Format::table;
  bool colour = false;
  bool unicode = false;
  std::size_t columns = 100;  // prose is wrapped at this width
};

[[nodiscard]] std::string paint(const Style& style, Tone tone, std::string_view text);
// With a blank line under it.
[[nodiscard]] std::string title(const Style& style, const std::string& text);
// A paragraph whose first line starts with `lead`, and whose others are indented to match.
[[nodiscard]] std::string paragraph(const Style& style, std::string_view lead,
                                    std::string_view text);
// Reads and then writes, as shares of `cells`.
[[nodiscard]] std::string bar(const Style& style, double first, double second, std::size_t cells);
[[nodiscard]] std::size_t display_width(std::string_view text);

}  // namespace bytelane
