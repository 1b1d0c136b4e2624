#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "views/findings_view.hpp"
#include "views/reports/figures.hpp"
#include "views/reports/reports.hpp"

namespace bytelane {
namespace {

constexpr std::size_t survey_bar_cells = 24;

std::string bandwidth_section(const Style& style, const BandwidthResult& result) {
  if (result.rows.empty()) return {};
  const int all_threads = result.rows.front().threads;
  const auto rate_of = [](const BandwidthRow& row) { return row.bytes_per_second.median; };
  const double fastest = rate_of(std::ranges::max(result.rows, {}, rate_of));
  const bool has_both = all_threads > 1;
  Table table("lrrrrl");
  table.widen(0, 16);
  table.add_heading({"Bandwidth, GB/s", has_both ? "1 thread" : "", has_both ? "spread " : "",
                     format_quantity(static_cast<std::size_t>(all_threads), "thread"), "spread "});
  for (const auto& row : result.rows) {
    if (row.threads != all_threads) continue;
    const auto single = std::ranges::find_if(result.rows, [&](const BandwidthRow& other) {
      return other.kernel == row.kernel && other.threads < all_threads;
    });
    const bool has_single = single != result.rows.end();
    table.add({{"  " + row.kernel},
               has_single ? rate_cell(rate_of(*single)) : Cell{has_both ? "-" : ""},
               has_single ? spread_cell(single->bytes_per_second) : Cell{},
               rate_cell(rate_of(row)),
               spread_cell(row.bytes_per_second),
               {bar(style, rate_of(row) / fastest, 0, survey_bar_cells), Tone::good}});
  }
  return table.render(style) + "\n";
}

std::string latency_section(const Style& style, const LatencyResult& result) {
  if (result.levels.empty()) return {};
  Table table("lrrl");
  table.widen(0, 16);
  table.widen(1, 8);
  table.add_heading({fmt::format("Latency, CPU {}", result.cpu), "ns", "spread "});
  for (const auto& level : result.levels) {
    const Figure& figure = level.typical.nanoseconds;
    table.add({{fmt::format("  {} {}", level.name,
                            level.capacity_bytes ? format_size(*level.capacity_bytes) : "")},
               {format_nanoseconds(figure.median)},
               spread_cell(figure),
               {bar(style, figure.median / result.levels.back().typical.nanoseconds.median, 0,
                    survey_bar_cells),
                Tone::good}});
  }
  return table.render(style) + "\n";
}

std::string refresh_sentence(const RefreshResult& refresh) {
  if (!refresh.period_seconds) return fmt::format("DRAM refresh: {}.", refresh.unavailable);
  return fmt::format(
      "DRAM refreshes every {} (spread {}); a read that meets a refresh waits for it, which shows "
      "in tail latency.",
      format_seconds(refresh.period_seconds->median),
      format_percent(refresh.period_seconds->spread.value_or(0), 1));
}

// One line for each verdict. Why a level is not available, the doctor's part has said.
std::string selftest_section(const Style& style, const SelftestResult& result) {
  Table table("lll");
  table.add_line({"Self-test: do the counters see a known load?", Tone::heading});
  std::vector<std::string> missing;
  for (const auto& check : result.checks) {
    if (!check.count.counted) {
      missing.push_back(check.title);
      continue;
    }
    table.add({{"  " + check.title},
               verdict_cell(check),
               {fmt::format("{} counted of {}", format_count(*check.count.counted),
                            format_count(check.expected))}});
  }
  return table.render(style) +
         (missing.empty()
              ? ""
              : paragraph(style, "  not available: ", fmt::format("{}", fmt::join(missing, ", "))));
}

std::string next_step(const DoctorReport& doctor) {
  const auto works = [&](const char* name) {
    return std::ranges::any_of(doctor.sources, [&](const SourceReport& source) {
      return source.name == name && source.blockers.empty();
    });
  };
  std::string step =
      "'bytelane where -- COMMAND' tells whether a program is memory-bound, and where.";
  if (works("memory_controllers"))
    step += " 'bytelane mem -- COMMAND' shows its DRAM traffic, channel by channel.";
  return step;
}

}  // namespace

// Only what the figures support: nothing from a disturbed one, or from arrays that fitted in cache.
std::vector<std::string> survey_lessons(const MachineLimits& limits) {
  std::map<int, double> reads_by_threads;
  int cores = 0;
  for (const auto& row : limits.bandwidth.rows) {
    if (row.kernel != "read" || !row.bus_bytes_per_second ||
        !row.bytes_per_second.disturbance.empty())
      continue;
    reads_by_threads[row.threads] = row.bytes_per_second.median;
    cores = std::max(cores, row.cores);
  }
  std::vector<std::string> sentences;
  if (reads_by_threads.size() == 2) {
    const auto [threads, all] = *reads_by_threads.rbegin();
    const double gain = all / reads_by_threads[1];
    const char* lesson = "memory limits a streaming loop before the cores run out";
    if (gain < 1.2) lesson = "more threads will hardly speed up a loop that streams through memory";
    if (gain > 0.8 * cores) lesson = "here the cores are the limit, not yet the memory";
    sentences.push_back(
        fmt::format("{} threads read {:.1f}x as fast as one: {}.", threads, gain, lesson));
  }
  const auto& levels = limits.latency.levels;
  const auto is_quiet = [](const LatencyLevel& level) {
    return level.typical.nanoseconds.disturbance.empty();
  };
  if (levels.size() > 1 && !levels.back().capacity_bytes && is_quiet(levels.front()) &&
      is_quiet(levels.back())) {
    const double dram_nanoseconds = levels.back().typical.nanoseconds.median;
    std::string sentence = fmt::format("A read from DRAM takes as long as {:.0f} from {}.",
                                       dram_nanoseconds / levels.front().typical.nanoseconds.median,
                                       levels.front().name);
    if (reads_by_threads.contains(1)) {
      const double chase = 64e9 / dram_nanoseconds;
      sentence += fmt::format(
          " Chasing pointers there moves {:.2f} GB/s, {} of what reading in order does.",
          chase / 1e9, format_percent(chase / reads_by_threads[1]));
    }
    sentences.push_back(sentence);
  }
  sentences.push_back(refresh_sentence(limits.refresh));
  if (limits.latency.huge_page_fraction == 0) sentences.push_back(huge_page_sentence(0));
  return sentences;
}

std::string render(const Style& style, const Survey& survey) {
  const MachineLimits& limits = survey.limits;
  if (style.format != Format::table) {
    const std::vector parts{render(style, survey.doctor), render(style, survey.selftest),
                            render(style, limits.bandwidth), render(style, limits.latency),
                            render(style, limits.refresh)};
    return fmt::format("{}", fmt::join(parts, style.format == Format::csv ? "\n" : ""));
  }
  std::string text = machine_heading(style, survey.doctor) + "\n" +
                     bandwidth_section(style, limits.bandwidth) +
                     latency_section(style, limits.latency);
  for (const auto& sentence : survey_lessons(limits)) text += paragraph(style, "- ", sentence);
  return text + findings_text(style, limits.findings()) + "\n" +
         sources_text(style, survey.doctor, false) + "\n" +
         selftest_section(style, survey.selftest) + "\n" +
         paragraph(style, "Next: ", next_step(survey.doctor));
}

}  // namespace bytelane
