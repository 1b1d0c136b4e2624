#include "views/perfetto.hpp"

#include <cmath>

#include "views/json.hpp"

namespace bytelane {
namespace {

std::string trace_event(const char* phase, const std::string& name, double seconds, Json more) {
  more.update({{"ph", phase}, {"name", name}, {"pid", 1}, {"ts", std::llround(seconds * 1e6)}});
  return "," + json_line(more);
}

// Asynchronous, since such slices may overlap.
std::string trace_slice(const std::string& name, const std::string& id, double start_seconds,
                        double end_seconds, const Json& details) {
  const Json track{{"cat", "bytelane"}, {"id2", {{"local", id}}}, {"args", details}};
  return trace_event("b", name, start_seconds, track) + trace_event("e", name, end_seconds, track);
}

}  // namespace

// A counter track cannot have a hole: it keeps its last value, and a slice marks the time.
std::string PerfettoTrace::end_gap(std::size_t gauge) {
  const auto start = std::exchange(gap_starts_[gauge], std::nullopt);
  if (!start) return {};
  return trace_slice("not measured: " + gauges_[gauge].name, fmt::format("gap{}", gauge), *start,
                     end_seconds_, Json::object());
}

std::string PerfettoTrace::render(const Frame& frame) {
  std::string text;
  if (!std::exchange(has_started_, true)) {
    gauges_ = gauges_of(frame);
    last_values_ = gap_starts_ = std::vector<std::optional<double>>(gauges_.size());
    start_seconds_ = end_seconds_ = frame.end_seconds - frame.seconds;
    text = "{\"traceEvents\":[\n" +
           trace_event("M", "process_name", 0, {{"args", {{"name", title_}}}}).substr(1);
  }
  const auto values = gauge_values(frame);
  for (std::size_t at = 0; at < gauges_.size(); ++at) {
    // The summary draws each track to the end of the run.
    const auto value = frame.is_summary ? last_values_[at] : values[at].value;
    if (value) text += end_gap(at);
    if (!value && last_values_[at] && !gap_starts_[at]) gap_starts_[at] = end_seconds_;
    if (!value || (value == last_values_[at] && !frame.is_summary)) continue;
    last_values_[at] = value;
    const std::string unit = gauges_[at].unit + (values[at].is_estimate ? " (estimate)" : "");
    text += trace_event("C", gauges_[at].name, end_seconds_, {{"args", {{unit, *value}}}});
  }
  if (!frame.is_summary) {
    end_seconds_ = frame.end_seconds;
    return text;
  }
  const Json findings = findings_json(frame.findings);
  for (std::size_t at = 0; at < frame.findings.size(); ++at) {
    const Finding& finding = frame.findings[at];
    const double start = finding.start_seconds.value_or(start_seconds_);
    text +=
        trace_slice(finding.code, fmt::format("finding{}", at), start,
                    start + finding.duration_seconds.value_or(end_seconds_ - start), findings[at]);
  }
  return text + "]}\n";
}

}  // namespace bytelane
