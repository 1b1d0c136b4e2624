#include "views/top_screen.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "views/bottleneck_view.hpp"
#include "views/cells.hpp"

namespace bytelane {
namespace {

constexpr std::size_t most_history = 120;
constexpr std::size_t most_findings_in_brief = 3;
constexpr std::size_t name_columns = 23;
constexpr std::size_t columns_before_history = 67;
constexpr std::size_t gauge_bar_cells = 12;

std::string gauge_text(const Gauge& gauge, const GaugeValue& now) {
  if (!now.value) return "-";
  const std::string mark = now.is_estimate ? "~" : "";
  if (gauge.unit == "fraction") return mark + format_percent(*now.value, 1);
  if (gauge.unit == "bytes/s") return mark + format_fixed(*now.value / 1e9, 2) + " GB/s";
  if (gauge.unit == "CPUs") return format_fixed(*now.value, 2) + " CPUs";
  if (!gauge.unit.ends_with("/s")) return mark + format_number(*now.value);
  for (const auto& [factor, prefix] : {std::pair{1e9, "G"}, {1e6, "M"}, {1e3, "k"}}) {
    if (*now.value >= factor)
      return fmt::format("{}{:.2f} {}/s", mark, *now.value / factor, prefix);
  }
  return format_fixed(*now.value, 1) + " /s";
}

// A gap is blank, and zero is not.
std::string_view history_mark(const Style& style, const std::optional<double>& value, double full) {
  static constexpr std::array blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  static constexpr std::array letters{"_", ".", ":", "-", "=", "+", "*", "#"};
  if (!value) return " ";
  const auto level =
      static_cast<std::size_t>(std::lround(std::clamp(full > 0 ? *value / full : 0, 0.0, 1.0) * 7));
  return (style.unicode ? blocks : letters).at(level);
}

std::vector<Cell> bottleneck_lines(const Style& style, const Frame& frame) {
  if (!frame.has<Bottleneck>()) return {};
  std::vector<Cell> lines;
  for (const auto& [text, tone] :
       {nearest_path_sentence(frame), Cell{unjudged_paths_sentence(frame), Tone::faint}}) {
    const std::string wrapped = paragraph({.columns = style.columns}, "", text);
    for (const auto line : split(wrapped, '\n')) {
      if (!line.empty()) lines.push_back({std::string(line), tone});
    }
  }
  return lines;
}

bool has_single_gauges(const Source& source) { return source.metrics.front().unit.empty(); }

}  // namespace

void TopScreen::add(const Frame& interval, const Frame& so_far) {
  if (history_.empty()) gauges_ = gauges_of(interval);
  if (history_.size() == most_history) history_.pop_front();
  history_.push_back(gauge_values(interval));
  frame_ = interval;
  current_ = so_far.findings;
  std::erase_if(current_, [&](const Finding& finding) {
    const double end =
        finding.start_seconds.value_or(interval.end_seconds) + finding.duration_seconds.value_or(0);
    return finding.severity == Severity::note || finding.is_of_the_mean ||
           end < interval.end_seconds - 0.2;
  });
}

Cell TopScreen::gauge_line(const Style& style, std::size_t gauge) const {
  const GaugeValue& now = history_.back()[gauge];
  const GaugeKind kind = gauges_[gauge].kind;
  const std::string& part = gauges_[gauge].name_in_parent;
  const std::string name = printable(part.empty() ? gauges_[gauge].name : "  " + part);

  const bool has_share = now.value && now.limit;
  const double share = now.value.value_or(0) / now.limit.value_or(1);
  std::string line =
      fmt::format(" {:{}.{}} {:>12} {:>4} ", name, name_columns, name_columns,
                  gauge_text(gauges_[gauge], now), has_share ? format_percent(share) : "");
  line += has_share ? fmt::format("[{:{}}]", bar(style, share, 0, gauge_bar_cells), gauge_bar_cells)
                    : std::string(gauge_bar_cells + 2, ' ');
  const Cell status = now.is_unused ? unused_cell() : status_cell(now.status);
  line += fmt::format(" {:8}", kind == GaugeKind::single && now.value ? "" : status.text);

  const std::size_t shown = std::min(
      history_.size(), std::max(style.columns, columns_before_history) - columns_before_history);
  const auto first = history_.end() - static_cast<std::ptrdiff_t>(shown);
  double full = now.limit.value_or(0);
  for (auto past = first; past != history_.end(); ++past)
    full = std::max(full, (*past)[gauge].value.value_or(0));
  for (auto past = first; past != history_.end(); ++past)
    line += history_mark(style, (*past)[gauge].value, full);
  return {line, now.status == Status::ok ? Tone::plain : status.tone};
}

MissingRow TopScreen::first_gap(const Source& source) const {
  const auto rows = rows_of(source, frame_);
  for (const Row& row : rows) {
    const Reading& reading = row.readings.at(0);
    if (!reading.value || !has_single_gauges(source))
      return {row.place.name, reading.missing.value_or(Reason{})};
  }
  const auto planned = missing_rows(source, *plan_);
  return planned.empty() || !rows.empty() ? MissingRow{} : planned.front();
}

void TopScreen::add_section(std::vector<Cell>& lines, const Style& style, const Source& source,
                            bool in_detail) const {
  std::vector<std::size_t> shown;
  bool has_value = false;
  for (std::size_t gauge = 0; gauge < gauges_.size(); ++gauge) {
    const GaugeKind kind = gauges_[gauge].kind;
    if (gauges_[gauge].source != &source || (kind == GaugeKind::part && !in_detail)) continue;
    const bool was_measured = std::ranges::any_of(
        history_, [&](const auto& past) { return past[gauge].value.has_value(); });
    has_value = has_value || was_measured;
    if (was_measured || kind != GaugeKind::single) shown.push_back(gauge);
  }
  const auto [row, reason] = first_gap(source);
  if (!has_value) {
    const std::string why =
        reason.cause.empty() && source.is_expected ? "not in this run" : reason.cause;
    if (!why.empty())
      lines.push_back({fmt::format("{}: {}", source.title, printable(why)), Tone::faint});
    return;
  }
  lines.push_back({source.title, Tone::heading});
  for (const std::size_t gauge : shown) lines.push_back(gauge_line(style, gauge));
  if (has_single_gauges(source) && !reason.cause.empty())
    lines.push_back({printable(fmt::format(" {}: {}", row, reason.cause)), Tone::faint});
}

std::vector<Cell> TopScreen::lines(const Style& style, bool in_detail,
                                   const std::vector<Cell>& processes) const {
  if (history_.empty()) return {{"Waiting for the first interval", Tone::faint}};
  std::vector<Cell> lines = bottleneck_lines(style, frame_);
  std::size_t shown = 0;
  for (const Finding& finding : current_) {
    if (!in_detail && shown++ == most_findings_in_brief) {
      lines.push_back(
          {fmt::format("and {} more; d shows all", current_.size() - most_findings_in_brief),
           Tone::doubtful});
      break;
    }
    const bool is_error = finding.severity == Severity::error;
    lines.push_back({printable(fmt::format("{}: {}: {}", name_of(finding.severity), finding.where,
                                           finding.evidence)),
                     is_error ? Tone::bad : Tone::doubtful});
  }

  // Traffic, then single quantities, and last what may as well fall off a small screen.
  const auto rank_of = [](const Source& source) {
    if (has_single_gauges(source)) return 1;
    return source.has_paths ? 0 : 2;
  };
  for (const int rank : {0, 1, 2}) {
    if (rank == 2) lines.insert(lines.end(), processes.begin(), processes.end());
    for (const Source* source : sources()) {
      if (rank_of(*source) == rank) add_section(lines, style, *source, in_detail);
    }
  }
  return lines;
}

std::vector<Cell> top_help() {
  return {{"Keys", Tone::heading},
          {" space, p           pause; counting goes on, a replay waits"},
          {" + and -            a longer or shorter interval; in a replay, slower or faster"},
          {" d                  show or hide channels and links"},
          {" arrows, j, k       scroll; also Page Up, Page Down, Home and End"},
          {" h, ?               this help"},
          {" q                  quit"},
          {"Lines", Tone::heading},
          {" Bars and percentages are of the limit; a link shows its busier direction."},
          {" The history is on the right. A blank in it was not measured; ~ is an estimate."}};
}

}  // namespace bytelane
