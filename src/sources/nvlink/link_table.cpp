#include <algorithm>

#include "base/units.hpp"
#include "sources/nvlink/link_views.hpp"
#include "views/cells.hpp"
#include "views/table.hpp"

namespace bytelane {
namespace {

// One of the two columns of amounts, and where its figures are in a row.
struct TrafficColumn {
  const char* title;
  const LinkTraffic& (*of)(const LinkRow&);
};

std::vector<TrafficColumn> traffic_columns(const std::vector<LinkRow>& rows) {
  const std::array<TrafficColumn, 5> all{
      {{"TX", [](const LinkRow& row) -> const LinkTraffic& { return row.payload.tx; }},
       {"RX", [](const LinkRow& row) -> const LinkTraffic& { return row.payload.rx; }},
       {"TX+RX", [](const LinkRow& row) -> const LinkTraffic& { return row.two_way; }},
       {"raw TX", [](const LinkRow& row) -> const LinkTraffic& { return row.wire.tx; }},
       {"raw RX", [](const LinkRow& row) -> const LinkTraffic& { return row.wire.rx; }}}};
  const auto is_known = [&](const TrafficColumn& column) {
    return std::ranges::any_of(rows, [&](const LinkRow& row) { return column.of(row).is_known(); });
  };
  if (!is_known(all[0]) && !is_known(all[1])) {
    if (is_known(all[2])) return {all[2]};
    if (is_known(all[3])) return {all[3], all[4]};
  }
  return {all[0], all[1]};
}

Cell share_cell(const std::optional<double>& share, bool is_estimated = false) {
  if (!share) return {"-"};
  return {(is_estimated ? "~" : "") + format_percent(*share)};
}

std::string link_remark(const LinkRow& row, bool is_summary) {
  if (row.status == Status::down && !row.partial) return {};
  if (!row.missing.empty()) return (row.partial ? "in part: " : "") + row.missing;
  if (row.errors > 0) return format_count(row.errors.value_or(0)) + " errors";
  if (row.link || !is_summary) return {};
  if (!row.limit_bytes_per_second) return "from " + row.source;
  return fmt::format("of {:g} GB/s, from {}", *row.limit_bytes_per_second / 1e9, row.source);
}

class LinkTable {
 public:
  explicit LinkTable(const Frame& frame)
      : frame_(&frame),
        columns_(traffic_columns(frame.of<LinkRows>())),
        has_rates_(frame.is_timed ||
                   std::ranges::any_of(frame.of<LinkRows>(), [&](const LinkRow& row) {
                     return columns_[0].of(row).bytes_per_second.has_value();
                   })) {}

  [[nodiscard]] std::vector<std::string> titles() const {
    std::vector<std::string> titles;
    if (!frame_->is_summary) titles.emplace_back(frame_->is_timed ? "   time" : "sample");
    titles.insert(titles.end(), {"GPU", "link"});
    for (const TrafficColumn& column : columns_) {
      titles.push_back(fmt::format("{} {}", column.title, has_rates_ ? "GB/s" : "     GB"));
      if (has_quantiles()) titles.insert(titles.end(), {"p95", "peak"});
    }
    for (const TrafficColumn& column : columns_)
      titles.push_back(fmt::format("{} %", column.title));
    titles.insert(titles.end(), {"wire %", "status", ""});
    return titles;
  }

  [[nodiscard]] std::vector<Cell> cells(const LinkRow& row) const {
    std::vector<Cell> cells;
    if (!frame_->is_summary) {
      cells.push_back({fmt::format("{:.{}f}", frame_->end_seconds, frame_->is_timed ? 3 : 0)});
    }
    const Tone tone = row.link ? Tone::plain : Tone::heading;
    cells.push_back({std::to_string(row.gpu), tone});
    cells.push_back({row.link ? std::to_string(*row.link) : "all", tone});
    for (const TrafficColumn& column : columns_) {
      const LinkTraffic& traffic = column.of(row);
      cells.push_back(rate_cell(has_rates_ ? traffic.bytes_per_second : traffic.bytes));
      if (!has_quantiles()) continue;
      cells.push_back(rate_cell(traffic.p95_bytes_per_second));
      cells.push_back(rate_cell(traffic.peak_bytes_per_second));
    }
    for (const TrafficColumn& column : columns_) {
      cells.push_back(share_cell(column.of(row).utilization));
    }
    cells.push_back(share_cell(row.wire_utilization(), row.wire_is_estimated));
    cells.push_back(row.is_unused ? unused_cell() : status_cell(row.status));
    cells.push_back({link_remark(row, frame_->is_summary), Tone::faint});
    return cells;
  }

 private:
  [[nodiscard]] bool has_quantiles() const { return frame_->is_summary && has_rates_; }

  const Frame* frame_;
  std::vector<TrafficColumn> columns_;
  bool has_rates_;
};

}  // namespace

std::string link_table(const Frame& frame, const TableContext& context) {
  std::string text =
      context.is_below_another || context.is_first_frame || frame.is_summary ? "" : "\n";
  if (frame.of<LinkRows>().empty()) return text;
  if (context.is_below_another)
    text = paint(context.style, Tone::heading, "NVLink") + " (every program's traffic)\n";
  const LinkTable links(frame);
  const auto titles = links.titles();
  Table table(std::string(titles.size() - 2, 'r') + "ll");
  table.add_heading(titles);
  for (const LinkRow& row : frame.of<LinkRows>()) {
    if (!row.link || (!context.layout.gpus_only && !row.only_in_total)) table.add(links.cells(row));
  }
  return text + table.render(context.style);
}

}  // namespace bytelane
