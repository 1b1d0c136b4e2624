#include <algorithm>
#include <array>
#include <functional>

#include "base/numbers.hpp"
#include "base/units.hpp"
#include "sources/dram/dram_views.hpp"
#include "views/cells.hpp"
#include "views/table.hpp"

namespace bytelane {
namespace {

constexpr std::size_t bar_cells = 20;

// 0 for the machine and for groups, down to 4 for a bank.
std::size_t depth_of(const DramPlace& place) {
  return static_cast<std::size_t>(
      std::ranges::count(std::array{place.socket.has_value(), place.channel.has_value(),
                                    place.rank.has_value(), place.bank.has_value()},
                         true));
}

bool is_silent(const DramRow& row) { return row.total.value == 0 && !row.total.partial; }

bool follows(const DramPlace& place, DramPlace previous) {
  auto& number = previous.bank ? previous.bank : previous.rank;
  number = number.value_or(0) + 1;
  return place == previous;
}

// Below a silent row there is nothing to see.
std::vector<const DramRow*> visible_rows(const Frame& frame, bool sockets_only) {
  std::vector<const DramRow*> rows;
  for (const auto& row : frame.of<DramRows>()) {
    const std::size_t depth = depth_of(row.place);
    const bool under_silent_row = !rows.empty() && is_silent(*rows.back()) &&
                                  rows.back()->place.channel &&
                                  depth > depth_of(rows.back()->place);
    if (!under_silent_row && (!sockets_only || depth <= 1)) rows.push_back(&row);
  }
  return rows;
}

// Silent ranks and banks take one line for each run of them. Returns the end of its label: "-3".
std::string skip_silent_run(auto& at, const auto& end) {
  const auto first = at;
  while (at + 1 != end && is_silent(*at[1]) && follows(at[1]->place, (*at)->place)) ++at;
  return at == first
             ? ""
             : fmt::format("-{}", (*at)->place.bank.value_or((*at)->place.rank.value_or(0)));
}

Cell percent_cell(const std::optional<double>& share) {
  return {share ? format_percent(*share) : ""};
}

struct DramColumn {
  std::string title;
  std::function<Cell(const DramRow&)> cell;
};

// A column with nothing in it is left out.
std::vector<DramColumn> dram_columns(const std::vector<const DramRow*>& rows) {
  const auto rate = [](Reading DramRow::*reading) {
    return [reading](const DramRow& row) {
      const auto per_second = (row.*reading).per_second;
      return rate_cell(per_second && !row.in_bytes ? *per_second * 1e3 : per_second);
    };
  };
  const auto share = [](std::optional<double> RowBuffer::*field) {
    return [field](const DramRow& row) {
      return percent_cell(row.row_buffer.value_or(RowBuffer{}).*field);
    };
  };
  const bool any_scaled = std::ranges::any_of(
      rows, [](const DramRow* row) { return row->total.running_fraction.value_or(1) < 1; });
  std::vector<DramColumn> columns{
      {"  read", rate(&DramRow::read)},
      {" write", rate(&DramRow::write)},
      {" total", rate(&DramRow::total)},
      {"before", [](const DramRow& row) { return rate_cell(row.baseline_bytes_per_second); }},
      {"of peak", [](const DramRow& row) { return percent_cell(row.share_of(row.peak)); }},
      {"of measured",
       [](const DramRow& row) { return percent_cell(row.share_of(row.measured_limit)); }},
      {"",
       [](const DramRow& row) {
         return row.limit() || row.status == Status::empty ? status_cell(row.status) : Cell{};
       }},
      {"row hit", share(&RowBuffer::hit_rate)},
      {"empty", share(&RowBuffer::empty_rate)},
      {"miss", share(&RowBuffer::miss_rate)},
      {"queue ns",
       [](const DramRow& row) {
         const auto seconds = row.row_buffer.value_or(RowBuffer{}).queue_seconds;
         return Cell{seconds ? format_fixed(*seconds * 1e9, 1) : ""};
       }},
      {"counted", [any_scaled](const DramRow& row) {
         const auto running = row.total.running_fraction;
         return Cell{any_scaled && running ? format_percent(*running, 1) : ""};
       }}};
  std::erase_if(columns, [&](const DramColumn& column) {
    return column.title != " total" && std::ranges::all_of(rows, [&](const DramRow* row) {
             const Cell cell = column.cell(*row);
             return cell.text.empty() || cell.text == "-";
           });
  });
  return columns;
}

// `full` is the rate of a whole bar, where there is no limit to be that.
Cell remark(const Style& style, const DramRow& row, bool is_leaf, double full) {
  if (row.status == Status::empty) return {"no DIMM", Tone::faint};
  if (is_silent(row)) return {"no traffic", Tone::faint};
  if (!row.total.per_second) return {"not measured", Tone::doubtful};
  if (row.exceeds_peak) return {"impossible", Tone::bad};
  if (row.has_impossible_part) return {"a part is impossible", Tone::doubtful};
  if (row.total.method == Method::estimated)
    return {row.total.partial ? "estimate of reads" : "estimate", Tone::doubtful};
  if (row.total.missing) return {"partial", Tone::doubtful};
  if (row.total.partial && row.total.value == 0) return {"none on these ranks", Tone::faint};
  if (row.row_buffer && !row.row_buffer->hit_rate) return {row.row_buffer->missing, Tone::doubtful};
  full = row.limit().value_or(full);
  if (!is_leaf || full == 0) return {};
  return {bar(style, row.read.per_second.value_or(*row.total.per_second) / full,
              row.write.per_second.value_or(0) / full, bar_cells),
          row.status == Status::high ? Tone::doubtful : Tone::good};
}

// Indented by its depth.
std::string dram_label(const DramPlace& place) {
  if (place.group)
    return "  " + (*place.group == unattributed_group ? *place.group : describe(place));
  if (place.bank) return fmt::format("      bank {}", *place.bank);
  if (place.rank) return fmt::format("    rank {}", *place.rank);
  if (place.channel) return "  " + *place.channel;
  return place.socket ? fmt::format("socket {}", *place.socket) : "all sockets";
}

// "5 s", "12.5 min", "2 h"
std::string rounded_time(double seconds) {
  if (seconds < 120) return fmt::format("{:.3g} s", seconds);
  if (seconds < 3599) return fmt::format("{:.3g} min", seconds / 60);
  return seconds < 360'000 ? fmt::format("{:.3g} h", seconds / 3600)
                           : fmt::format("{:.0f} h", seconds / 3600);
}

// " on socket 1 for 5 s of 2 h", leaving out the sockets if it was all of them, and the time if it
// was the whole run.
std::string extent_of_saturation(const Frame& frame) {
  std::vector<int> saturated;
  std::size_t sockets = 0;
  for (const DramRow& row : frame.of<DramRows>()) {
    if (!row.place.is_socket()) continue;
    ++sockets;
    if (row.saturated_seconds > 0 || row.status == Status::high)
      saturated.push_back(row.place.socket.value_or(0));
  }
  std::string text;
  if (!saturated.empty() && saturated.size() < sockets)
    text = " on socket " + format_number_list(saturated);
  // A run without intervals has no seconds here, and only its mean.
  const double seconds = frame.of<DramRows>().front().saturated_seconds;
  if (seconds > 0 && seconds < 0.98 * frame.seconds)
    text += fmt::format(" for {} of {}", rounded_time(seconds), rounded_time(frame.seconds));
  return text;
}

std::string traffic_table(const Style& style, const Frame& frame, const FrameLayout& layout,
                          std::size_t indent) {
  const auto rows = visible_rows(frame, layout.sockets_only);
  std::size_t leaf_depth = 0;
  for (const auto* row : rows) leaf_depth = std::max(leaf_depth, depth_of(row->place));
  double busiest = 0;
  for (const auto* row : rows) {
    if (depth_of(row->place) == leaf_depth)
      busiest = std::max(busiest, row->total.per_second.value_or(0));
  }

  const auto columns = dram_columns(rows);
  std::vector<std::string> titles{rows.front()->in_bytes ? "GB/s" : "million transactions/s"};
  if (!layout.chosen_ranks.empty()) titles[0] += ", only rank " + layout.chosen_ranks;
  for (const DramColumn& column : columns) titles.push_back(column.title);
  titles.push_back(busiest > 0 && rows.front()->write.value
                       ? fmt::format("{} read {} write", bar(style, 1, 0, 1), bar(style, 0, 1, 1))
                       : "");
  Table table("l" + std::string(columns.size(), 'r') + "l", indent);
  table.add_heading(titles);
  for (auto at = rows.begin(); at != rows.end(); ++at) {
    const DramRow& row = **at;
    if (row.place.group && !at[-1]->place.group) table.add({{"by resctrl group", Tone::heading}});
    std::vector<Cell> cells{{dram_label(row.place),
                             row.place.channel || row.place.group ? Tone::plain : Tone::heading}};
    const bool starts_run = row.place.rank && is_silent(row);
    if (starts_run) cells[0].text += skip_silent_run(at, rows.end());
    for (const DramColumn& column : columns)
      cells.push_back(starts_run ? Cell{} : column.cell(row));
    cells.push_back(remark(style, row, depth_of(row.place) == leaf_depth, busiest));
    table.add(std::move(cells));
  }
  return table.render(style);
}

}  // namespace

std::string dram_table(const Frame& frame, const TableContext& context) {
  if (!context.is_below_another) {
    const std::string time = fmt::format("{}At {} s\n", context.is_first_frame ? "" : "\n",
                                         format_fixed(frame.end_seconds, 3));
    return (frame.is_summary ? "" : time) + traffic_table(context.style, frame, context.layout, 0);
  }
  if (std::ranges::any_of(frame.of<DramRows>(), [](const DramRow& row) {
        return row.read.per_second || row.write.per_second || row.total.per_second;
      })) {
    return paint(context.style, Tone::heading, "DRAM") +
           " (whole machine, every program's traffic)\n" +
           traffic_table(context.style, frame, context.layout, 2);
  }
  return frame.is_summary && frame.is_timed
             ? paint(context.style, Tone::faint, "DRAM: not measured") + "\n"
             : "";
}

std::string dram_verdict(const Frame& frame, bool is_headline) {
  static constexpr std::array sources{"as given", "from the DIMMs", "from the DRAM clock", ""};
  const auto& rows = frame.of<DramRows>();
  if (std::ranges::none_of(rows, [](const DramRow& row) { return row.total.value.has_value(); }))
    return is_headline ? "DRAM was not measured." : "";
  const DramRow& total = rows.front();
  if (!total.share_of(total.limit())) return {};
  std::vector<std::string> shares;
  if (total.peak) {
    shares.push_back(fmt::format(
        "{} of its {:.1f} GB/s peak ({}{})", format_percent(total.share_of(total.peak).value_or(0)),
        *total.peak / 1e9, sources.at(static_cast<std::size_t>(total.peak_source)),
        total.peak_is_inferred ? "; channels inferred" : ""));
  }
  if (total.measured_limit) {
    shares.push_back(fmt::format("{} of the {:.1f} GB/s that bench measured",
                                 format_percent(total.share_of(total.measured_limit).value_or(0)),
                                 *total.measured_limit / 1e9));
  }
  const bool saturated = std::ranges::count(frame.findings, "dram_saturated", &Finding::code) > 0;
  return fmt::format(
      "DRAM {}: on average {}{}.",
      saturated ? "was at its limit" + extent_of_saturation(frame) : "had bandwidth to spare",
      shares[0], shares.size() > 1 ? " and " + shares[1] : "");
}

}  // namespace bytelane
