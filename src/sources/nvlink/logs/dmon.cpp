#include "sources/nvlink/logs/dmon.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace bytelane {
namespace {

constexpr std::string_view no_dmon_value = "N/A";

bool starts_as_value(std::string_view cell) {
  if (cell.starts_with('-') && cell.size() > 1) cell.remove_prefix(1);
  return is_digit(cell.front()) || no_dmon_value.starts_with(cell);
}

// "#Entity NVLTX NVLRX"
bool is_dmon_heading(std::string_view line) {
  if (!line.starts_with('#')) return false;
  const auto names = words(line.substr(1));
  return !names.empty() && names[0] == "Entity" &&
         (names.size() == 1 ||
          std::any_of(names.begin() + 1, names.end(), [](std::string_view name) {
            return name.front() >= 'A' && name.front() <= 'Z' &&
                   name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
          }));
}

// "GPU 0 123 456" or "GPU 0 LINK 1 123 456". Another field's text may stand before the numbers.
bool is_gpu_row(const std::vector<std::string_view>& cells) {
  return cells.size() > 2 && cells[0] == "GPU" && is_digits(cells[1]) &&
         (cells[2] == "LINK" || starts_as_value(cells[2]) ||
          (cells.size() > 3 && std::all_of(cells.begin() + 3, cells.end(), starts_as_value)));
}

bool is_other_entitys_row(const std::vector<std::string_view>& cells) {
  static constexpr auto entities =
      std::to_array<std::string_view>({"GPU-I", "GPU-CI", "Switch", "SW", "vGPU", "CPU", "CX"});
  return cells.size() > 2 && std::ranges::count(entities, cells[0]) > 0 &&
         (is_digits(cells[1]) || cells[1] == "Core") && starts_as_value(cells.back());
}

// "ID MB/s MB/s"
bool is_line_of_units(const std::vector<std::string_view>& cells) {
  return equal_ignoring_case(cells[0], "ID") &&
         std::ranges::all_of(cells, [](std::string_view unit) { return unit.size() <= 4; });
}

}  // namespace

bool DmonParser::is_own(std::string_view line) {
  const auto cells = words(line);
  return !cells.empty() &&
         (is_gpu_row(cells) || is_dmon_heading(line) || is_other_entitys_row(cells) ||
          is_line_of_units(cells) || line.starts_with("dmon was stopped"));
}

void DmonParser::add(const PastedLine& line) {
  if (const auto cells = words(line.text); is_gpu_row(cells)) {
    read_row(line, cells);
  } else if (is_dmon_heading(line.text) && (!line.is_last || columns_.empty())) {
    read_heading(line);
  }
}

void DmonParser::read_heading(const PastedLine& line) {
  const auto names = words(line.text.substr(1));
  columns_.resize(names.size() - 1);
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    columns_[column].field = find_dcgm_field(line, names[column + 1]);
  }
  if (std::ranges::none_of(columns_,
                           [](const Column& column) { return column.field.has_value(); })) {
    throw line.refusal("no column is NVLink traffic", "collect it with: dcgmi dmon -e 1011,1012");
  }
  has_heading_ = true;
}

// dmon leaves a cell blank if the row's kind of entity does not have the field.
std::vector<DmonParser::Column*> DmonParser::columns_of_row(bool is_link, std::size_t values) {
  std::vector<Column*> all;
  std::vector<Column*> of_its_kind;
  for (Column& column : columns_) {
    all.push_back(&column);
    if (is_link == (column.field && column.field->is_for_link_rows()))
      of_its_kind.push_back(&column);
  }
  return values == of_its_kind.size() ? of_its_kind : all;
}

bool DmonParser::check_values(const PastedLine& line, const std::vector<Column*>& columns,
                              std::span<const std::string_view> values) {
  if (values.size() != columns.size()) {
    if (line.is_last && values.size() < columns.size()) return false;
    throw line.refusal(fmt::format("the heading has {} columns, but not this row", columns.size()));
  }
  std::size_t most_digits = 0;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    Column& column = *columns[at];
    if (!column.field) continue;
    const std::string_view cell = values[at];
    const auto value = parse_double(cell);
    const bool is_final = at + 1 == columns.size();
    if (!(value >= 0) && cell != no_dmon_value) {
      if (is_final && line.is_last && no_dmon_value.starts_with(cell)) return false;
      throw line.refusal(fmt::format("'{}' is not a rate or a count", cell));
    }
    // A truncated number still looks valid, so the last is trusted only if it is as long as the
    // longest so far. An error count is kept anyway: too low is better than none.
    most_digits = std::max(most_digits, column.most_digits);
    const bool is_traffic = column.field->kind != DcgmField::Kind::errors;
    if (is_final && is_traffic && line.may_be_cut && value > 0 && cell.size() < most_digits)
      return false;
    column.most_digits = std::max(column.most_digits, cell.size());
    most_digits = std::max(most_digits, cell.size());
  }
  return true;
}

void DmonParser::read_row(const PastedLine& line, std::span<const std::string_view> cells) {
  if (!has_heading_) {
    throw line.refusal("the heading above this row is missing", "start with dmon's '#Entity' line");
  }
  const int gpu = gpu_number(line, cells[1]);
  std::optional<int> link;
  if (cells[2] == "LINK") {
    if (cells.size() <= 4 && line.is_last) return;
    if (cells.size() < 4 || !is_digits(cells[3])) throw line.refusal("no link number");
    link = link_number(line, cells[3]);
  }
  const auto values = cells.subspan(link ? 4 : 2);
  const auto columns = columns_of_row(link.has_value(), values.size());
  if (!check_values(line, columns, values)) return;

  if (log_.moments.empty() || entities_.contains({gpu, link})) {
    log_.moments.emplace_back();
    entities_.clear();
  }
  entities_.emplace(gpu, link);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    auto field = columns[at]->field;
    if (!field || (link ? field->link.has_value() : field->is_for_link_rows())) continue;
    if (link) field->link = link;
    values_.store(log_.moments.back(), gpu, *field, values[at]);
  }
}

}  // namespace bytelane
