#include <algorithm>
#include <array>

#include "base/units.hpp"
#include "views/figures.hpp"
#include "views/frame_view.hpp"
#include "views/table.hpp"

namespace bytelane {
namespace {

constexpr std::size_t bar_cells = 20;

// 0 for the machine, down to 4 for a bank.
std::size_t depth_of(const DramPlace& place) {
  return static_cast<std::size_t>(
      std::ranges::count(std::array{place.socket.has_value(), place.channel.has_value(),
                                    place.rank.has_value(), place.bank.has_value()},
                         true));
}

std::string label_of(const DramPlace& place) {
  if (place.bank) return fmt::format("      bank {}", *place.bank);
  if (place.rank) return fmt::format("    rank {}", *place.rank);
  if (place.channel) return "  " + *place.channel;
  return place.socket ? fmt::format("socket {}", *place.socket) : "all sockets";
}

Cell remark(const Style& style, const DramRow& row, bool is_leaf, double busiest) {
  if (row.status == Status::idle) return {"no traffic", Tone::faint};
  if (!row.total.per_second) return {"not measured", Tone::doubtful};
  if (row.total.missing) return {"partial", Tone::doubtful};
  if (row.total.partial && row.total.value == 0) return {"none on these ranks", Tone::faint};
  if (!is_leaf || busiest == 0) return {};
  return {bar(style, row.read.per_second.value_or(0) / busiest,
              row.write.per_second.value_or(0) / busiest, bar_cells),
          Tone::good};
}

// Silent ranks and banks take one line for each run of them.
void add_silent_run(Table& table, const DramPlace& first, const DramPlace& last) {
  std::string label = label_of(first);
  if (first != last) label += fmt::format("-{}", last.bank.value_or(last.rank.value_or(0)));
  table.add({{label}, {}, {}, {}, {}, {"no traffic", Tone::faint}});
}

bool follows(const DramPlace& place, DramPlace previous) {
  auto& number = previous.bank ? previous.bank : previous.rank;
  number = number.value_or(0) + 1;
  return place == previous;
}

// Below a silent row there is nothing to see.
std::vector<const DramRow*> visible_rows(const Frame& frame, bool sockets_only) {
  std::vector<const DramRow*> rows;
  for (const auto& row : frame.dram) {
    const std::size_t depth = depth_of(row.place);
    const bool under_silent_row = !rows.empty() && rows.back()->status == Status::idle &&
                                  rows.back()->place.channel &&
                                  depth > depth_of(rows.back()->place);
    if (!under_silent_row && (!sockets_only || depth <= 1)) rows.push_back(&row);
  }
  return rows;
}

}  // namespace

std::string dram_table(const Style& style, const Frame& frame, const FrameLayout& layout) {
  const auto rows = visible_rows(frame, layout.sockets_only);
  std::size_t leaf_depth = 0;
  for (const auto* row : rows) leaf_depth = std::max(leaf_depth, depth_of(row->place));
  double busiest = 0;
  bool any_scaled = false;
  for (const auto* row : rows) {
    if (depth_of(row->place) == leaf_depth) {
      busiest = std::max(busiest, row->total.per_second.value_or(0));
    }
    any_scaled = any_scaled || row->total.method == Method::scaled;
  }

  Table table("lrrrrl", frame.events.empty() ? 0 : 2);
  table.add_heading(
      {layout.chosen_ranks.empty() ? "GB/s" : "GB/s, only rank " + layout.chosen_ranks, "  read",
       " write", " total", any_scaled ? "counted" : "",
       busiest > 0 ? fmt::format("{} read {} write", bar(style, 1, 0, 1), bar(style, 0, 1, 1))
                   : ""});
  for (auto at = rows.begin(); at != rows.end(); ++at) {
    const DramRow& row = **at;
    if (row.place.rank && row.status == Status::idle) {
      while (at + 1 != rows.end() && at[1]->status == Status::idle &&
             follows(at[1]->place, (*at)->place))
        ++at;
      add_silent_run(table, row.place, (*at)->place);
      continue;
    }
    const auto share = row.total.running_fraction;
    table.add({{label_of(row.place), row.place.channel ? Tone::plain : Tone::heading},
               rate_cell(row.read.per_second),
               rate_cell(row.write.per_second),
               rate_cell(row.total.per_second),
               {any_scaled && share ? format_percent(*share, 1) : ""},
               remark(style, row, depth_of(row.place) == leaf_depth, busiest)});
  }
  return table.render(style);
}

}  // namespace bytelane
