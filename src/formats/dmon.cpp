#include "formats/dmon.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace bytelane {
namespace {

constexpr std::size_t entity_words = 2;  // "GPU 0"

bool is_other_entity(std::string_view word) {
  return word == "GPU-I" || word == "GPU-CI" || word == "Switch" || word == "vGPU";
}

}  // namespace

bool DmonParser::is_heading(std::string_view line) {
  return line.starts_with('#') && trim(line.substr(1)).starts_with("Entity");
}

void DmonParser::add(const PastedLine& line) {
  const auto cells = words(line.text);
  if (is_heading(line.text)) {
    if (!line.is_last || columns_.empty()) read_heading(line);
  } else if (cells[0] == "GPU" && !columns_.empty()) {
    read_row(line, cells);
  } else if (!equal_ignoring_case(cells[0], "ID") && !is_other_entity(cells[0]) &&
             !line.text.starts_with("dmon was stopped") &&
             !(line.is_last && (std::string_view("GPU").starts_with(line.text) ||
                                std::string_view("#Entity").starts_with(line.text)))) {
    throw line.refusal("not a line of dcgmi dmon");
  }
}

void DmonParser::read_heading(const PastedLine& line) {
  const auto names = words(line.text.substr(1));
  columns_.resize(names.size() - 1);
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    columns_[column].field = find_dcgm_field(names[column + 1]);
  }
  if (std::ranges::none_of(columns_,
                           [](const Column& column) { return column.field.has_value(); })) {
    throw line.refusal("no column is NVLink traffic", "collect it with: dcgmi dmon -e 1011,1012");
  }
}

void DmonParser::read_row(const PastedLine& line, const std::vector<std::string_view>& cells) {
  if (cells.size() != entity_words + columns_.size()) {
    if (line.is_last && cells.size() < entity_words + columns_.size()) return;
    throw line.refusal(
        fmt::format("the heading has {} columns, but not this row", columns_.size()));
  }
  const auto index = parse_int(cells[1]);
  if (!index || *index < 0 || *index >= most_gpus) throw line.refusal("no GPU number");
  LoggedGpu gpu;
  std::size_t most_digits = 0;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    Column& column = columns_[at];
    if (!column.field) continue;
    const std::string_view cell = cells[entity_words + at];
    const auto value = parse_double(cell);
    const bool is_final = at + 1 == columns_.size();
    if (!(value >= 0) && cell != "N/A") {
      if (is_final && line.is_last && std::string_view("N/A").starts_with(cell)) return;
      throw line.refusal(fmt::format("'{}' is no rate", cell));
    }
    // A cut number is a plausible one. Only one as long as any other is known to be whole.
    most_digits = std::max(most_digits, column.most_digits);
    if (is_final && line.may_be_cut && value > 0 && cell.size() < most_digits) return;
    column.most_digits = std::max(column.most_digits, cell.size());
    most_digits = std::max(most_digits, cell.size());
    store_dcgm_value(gpu, *column.field, value);
  }
  if (log_.moments.empty() || log_.moments.back().contains(*index)) log_.moments.emplace_back();
  log_.moments.back()[*index] = std::move(gpu);
}

}  // namespace bytelane
