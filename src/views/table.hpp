#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "views/style.hpp"

namespace bytelane {

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

// Aligned columns. Control characters in a cell are shown, not obeyed.
class Table {
 public:
  // One letter for each column: 'l' or 'r' for its alignment.
  explicit Table(std::string_view alignments, std::size_t indent = 0)
      : alignments_(alignments), indent_(indent), widths_(alignments.size()) {}

  void add_heading(const std::vector<std::string>& titles);
  // A row may be short. Its last cell, if left-aligned, may then run past its column.
  void add(std::vector<Cell> cells);
  // A line of its own, outside the columns and the indent.
  void add_line(Cell cell);
  void widen(std::size_t column, std::size_t width);
  [[nodiscard]] std::string render(const Style& style) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    bool is_line = false;
  };

  std::string alignments_;
  std::size_t indent_;
  std::vector<std::size_t> widths_;
  std::vector<Row> rows_;
};

}  // namespace bytelane
