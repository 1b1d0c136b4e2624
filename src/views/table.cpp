#include "views/table.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace bytelane {

void Table::add_heading(const std::vector<std::string>& titles) {
  std::vector<Cell> cells;
  cells.reserve(titles.size());
  for (const auto& title : titles) cells.push_back({title, Tone::heading});
  add(std::move(cells));
}

void Table::add(std::vector<Cell> cells) {
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column].text = printable(cells[column].text);
    const bool may_run_on = column + 1 == cells.size() && alignments_.at(column) == 'l';
    if (!may_run_on) widen(column, display_width(cells[column].text));
  }
  rows_.push_back({std::move(cells)});
}

void Table::add_line(Cell cell) {
  cell.text = printable(cell.text);
  rows_.push_back({{std::move(cell)}, true});
}

void Table::widen(std::size_t column, std::size_t width) {
  widths_.at(column) = std::max(widths_.at(column), width);
}

std::string Table::render(const Style& style) const {
  std::string text;
  for (const auto& [cells, is_line] : rows_) {
    if (is_line) {
      text += paint(style, cells.front().tone, cells.front().text) + "\n";
      continue;
    }
    std::string line(indent_, ' ');
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const Cell& cell = cells[column];
      const std::size_t width = std::max(widths_[column], display_width(cell.text));
      if (width == 0) continue;  // nobody uses this column
      const std::string padding(width - display_width(cell.text), ' ');
      const std::string painted = paint(style, cell.tone, cell.text);
      line += alignments_[column] == 'r' ? padding + painted : painted + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + "\n";
  }
  return text;
}

}  // namespace bytelane
