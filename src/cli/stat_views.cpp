#include "cli/stat_views.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <set>

#include "analysis/run_facts.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/perf_options.hpp"
#include "sources/dram/dram_rows.hpp"
#include "sources/metrics/metric_rows.hpp"

namespace bytelane::cli {
namespace {

std::string perf_text(const Frame& frame, const PerfLayout& layout, bool with_findings) {
  std::string text;
  if (!frame.is_summary || !layout.has_intervals || layout.with_summary) {
    text = perf_event_lines(frame, layout);
    for (const MetricRow& metric : frame.of<MetricRows>())
      text += perf_metric_line(frame, layout, metric.name, metric.reading.whole());
  }
  if (!frame.is_summary) return text;
  for (const Finding& finding : frame.findings) {
    if (!with_findings && finding.code != "control_ignored") continue;
    text += printable(fmt::format("# {}: {}: {}", name_of(finding.severity), finding.where,
                                  finding.evidence)) +
            "\n";
  }
  return text;
}

// Takes out the levels of which nothing was measured, and their notes. Returns their names.
std::vector<std::string> remove_missing_levels(Frame& frame) {
  auto& events = frame.of<EventRows>();
  std::set<std::string> measured{""};
  for (const EventRow& row : events) {
    if (row.reading.value || row.is_usage || !row.is_refused) measured.insert(row.level);
  }
  std::vector<std::string> levels;
  std::set<std::string> causes;
  for (const EventRow& row : events) {
    if (measured.contains(row.level)) continue;
    if (levels.empty() || levels.back() != row.level) levels.push_back(row.level);
    causes.insert(row.reading.missing.value_or(Reason{}).cause);
  }
  std::erase_if(events, [&](const EventRow& row) { return !measured.contains(row.level); });
  const auto& dram = frame.of<DramRows>();
  const bool lacks_dram = !dram.empty() && std::ranges::none_of(dram, [](const DramRow& row) {
    return row.total.value || row.read.value || row.write.value;
  });
  if (lacks_dram) {
    levels.emplace_back("DRAM");
    for (const DramRow& row : dram) causes.insert(row.total.missing.value_or(Reason{}).cause);
    std::erase_if(frame.sources,
                  [](const Source* source) { return source->name == std::string_view("dram"); });
  }
  // Keep the note if doctor would not find its cause, or if it also explains a row still shown.
  for (const EventRow& row : events) causes.erase(row.reading.missing.value_or(Reason{}).cause);
  if (events.empty() && (dram.empty() || lacks_dram)) causes.clear();
  std::erase_if(frame.findings, [&](const Finding& finding) {
    return (finding.code == "not_measured" && causes.contains(finding.evidence)) ||
           (finding.code == "try_pressure" && lacks_dram);
  });
  return levels;
}

// Debian forbids perf events to ordinary users, but the kernel still accounts for a command's time.
void add_accounted_cpu_time(Frame& frame) {
  auto& events = frame.of<EventRows>();
  const auto clock = std::ranges::find(events, "task-clock", &EventRow::name);
  const auto seconds = frame.of<RunFacts>().cpu_seconds;
  if (!seconds || clock == events.end() || !clock->is_refused || clock->level.empty()) return;
  EventRow row{.name = "user and system", .unit = "seconds"};
  row.level = "CPU time";
  row.scope = Scope::command;
  row.reading.value = seconds;
  events.insert(events.begin(), std::move(row));
}

std::string brief_text(FrameView& view, const Style& style, Frame frame, bool is_quiet) {
  add_accounted_cpu_time(frame);
  const auto levels = remove_missing_levels(frame);
  if (is_quiet) {
    std::erase_if(frame.findings,
                  [](const Finding& finding) { return finding.code == "not_measured"; });
  }
  std::string text = view.render(frame);
  if (is_quiet || levels.empty()) return text;
  return text + (frame.findings.empty() ? "" : "\n") +
         paint(style, Tone::faint,
               fmt::format("{}: not measured; see 'bytelane doctor'", fmt::join(levels, ", "))) +
         "\n";
}

}  // namespace

void choose_stat_view(FrameLayout& layout, const Arguments& arguments) {
  arguments.forbid_together(verbose_option, {quiet_option});
  const bool is_verbose = arguments.has(verbose_option);
  if (const auto perf = perf_layout_of(arguments)) {
    std::string heading;
    if (perf->separator && arguments[output_option].value_or("-") != "-")
      heading = fmt::format("# started on {:%c}\n\n", fmt::localtime(std::time(nullptr)));
    layout.own_view = [perf = *perf, is_verbose, heading](FrameView&, const Style&,
                                                          const Frame& frame) mutable {
      return std::exchange(heading, {}) + perf_text(frame, perf, is_verbose);
    };
  } else if (format_of(arguments) == Format::table && !is_verbose) {
    layout.own_view = [is_quiet = arguments.has(quiet_option)](FrameView& view, const Style& style,
                                                               const Frame& frame) {
      return frame.is_summary ? brief_text(view, style, frame, is_quiet) : view.render(frame);
    };
  }
}

}  // namespace bytelane::cli
