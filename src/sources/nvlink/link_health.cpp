#include "sources/nvlink/link_health.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "base/units.hpp"
#include "sources/nvlink/link_advice.hpp"

namespace bytelane {
namespace {

// As in DCGM's health watch: one error fails a GPU, but CRC errors only at this rate over a minute.
// It does not judge discards.
constexpr double failing_crc_errors_per_second = 100;
constexpr double crc_window_seconds = 60;
constexpr auto crc_kind = static_cast<std::size_t>(LinkError::crc);

bool has_grave_error(const ByLinkError<std::optional<double>>& errors) {
  for (std::size_t kind = 0; kind < errors.size(); ++kind) {
    const bool is_mild = kind == crc_kind || kind == static_cast<std::size_t>(LinkError::discard);
    if (!is_mild && errors.at(kind) > 0) return true;
  }
  return false;
}

bool kind_rose(const GpuWindow& run, const GpuPlan& gpu, const Episode& episode, std::size_t kind) {
  return std::ranges::any_of(episode.members, [&](int index) {
    const auto link = find_link(gpu, index);
    return (link ? run.links[*link] : run.total).errors.at(kind) > 0;
  });
}

std::map<int, double> whole_gpu_if(bool holds) {
  return holds ? std::map<int, double>{{whole_gpu, 0}} : std::map<int, double>{};
}

}  // namespace

LinkHealth::LinkHealth(const GpuPlan& gpu) : gpu_(gpu) {
  for (const LinkPlan& link : gpu.links) is_due_.push_back(link.active || link.expected);
}

void LinkHealth::add(const Span& span, const GpuWindow& window, std::span<const LinkRow> rows) {
  watch_states(span, window);
  watch_errors(span, rows);
  watch_source(span, window, rows[0]);
  ++intervals_;
  seconds_ += span.end_seconds - span.start_seconds;
}

// An interval is judged by its end, so the first must also answer for its start.
void LinkHealth::watch_states(const Span& span, const GpuWindow& window) {
  const bool is_first = intervals_ == 0;
  const std::string& lost = is_first && window.lost.empty() ? window.lost_at_start : window.lost;
  if (why_lost_.empty()) why_lost_ = lost;
  lost_.add(span, whole_gpu_if(!lost.empty()));

  std::map<int, double> down;
  for (std::size_t at = 0; at < window.links.size(); ++at) {
    const LinkTally& link = window.links[at];
    if (is_due_[at] && (link.ends_down || (is_first && link.starts_down))) {
      down[gpu_.links[at].index] = 0;
    }
    if (link.ends_up) is_due_[at] = true;
  }
  down_.add(span, down);
}

void LinkHealth::expect_active_links(const GpuSample& sample) {
  for (std::size_t at = 0; at < is_due_.size(); ++at)
    is_due_[at] = is_due_[at] || sample.shows_active(at);
}

void LinkHealth::mark_unused(std::span<LinkRow> rows) const {
  const auto links = rows.subspan(1);
  for (std::size_t at = 0; at < links.size(); ++at)
    links[at].is_unused = links[at].status == Status::down && !is_due_[at];
  rows[0].is_unused = rows[0].status == Status::down && !links.empty() &&
                      std::ranges::all_of(links, &LinkRow::is_unused);
}

void LinkHealth::watch_errors(const Span& span, std::span<const LinkRow> rows) {
  std::map<int, double> grave;
  std::map<int, double> mild;
  double crc_errors = 0;
  for (const LinkRow& row : rows) {
    const auto errors = row.link ? row.errors_by_kind : errors_beside_links(rows);
    const double sum = error_sum(errors).value_or(0);
    if (sum > 0) (has_grave_error(errors) ? grave : mild)[row.link.value_or(whole_gpu)] = sum;
    crc_errors += errors.at(crc_kind).value_or(0);
  }
  grave_errors_.add(span, grave);
  mild_errors_.add(span, mild);
  if (crc_errors > 0) watch_crc_rate(span, crc_errors);
}

void LinkHealth::watch_crc_rate(const Span& span, double errors) {
  while (!recent_crc_errors_.empty() &&
         recent_crc_errors_.front().first <= span.end_seconds - crc_window_seconds) {
    recent_crc_sum_ -= recent_crc_errors_.front().second;
    recent_crc_errors_.pop_front();
  }
  // Of an interval that is longer than the window, only a part counts.
  errors *=
      crc_window_seconds / std::max(crc_window_seconds, span.end_seconds - span.start_seconds);
  recent_crc_errors_.emplace_back(span.end_seconds, errors);
  recent_crc_sum_ += errors;
  highest_crc_sum_ = std::max(highest_crc_sum_, recent_crc_sum_);
}

void LinkHealth::watch_source(const Span& span, const GpuWindow& window, const LinkRow& total) {
  std::map<int, double> implausible = whole_gpu_if(window.total.implausible);
  for (std::size_t at = 0; at < window.links.size(); ++at) {
    if (window.links[at].implausible) implausible[gpu_.links[at].index] = 0;
  }
  implausible_.add(span, implausible);

  const bool has_source = !gpu_.states_only && (!gpu_.unavailable || !window.late_source.empty());
  const bool is_silent = has_source && !total.is_measured() && total.status != Status::down &&
                         window.lost.empty() && implausible.empty();
  silent_.add(span, whole_gpu_if(is_silent));
  silent_for_intervals_ = is_silent ? silent_for_intervals_ + 1 : 0;
}

Finding LinkHealth::error_finding(const Episode& episode, const GpuWindow& run,
                                  bool is_grave) const {
  std::vector<const char*> kinds;
  for (std::size_t kind = 0; kind < link_error_names.size(); ++kind) {
    if (kind_rose(run, gpu_, episode, kind)) kinds.push_back(link_error_names.at(kind));
  }
  return with_links(
      {"link_errors", is_grave ? Severity::error : Severity::warning, "",
       fmt::format("the error counters ({}) rose by {}", fmt::join(kinds, ", "),
                   format_count(episode.sum)),
       is_grave ? "DCGM's health check fails a GPU for this: look for Xid and SXid messages in "
                  "the kernel log, and check the connection"
                : "a few CRC errors or discards are harmless; a steady rise costs bandwidth and "
                  "points to a bad connection"},
      gpu_.index, episode);
}

std::vector<Finding> LinkHealth::findings(const GpuWindow& run, bool is_timed) const {
  std::vector<Finding> all;
  const auto add_each = [&](const EpisodeLog& log, const auto& describe) {
    std::ranges::move(log.findings(is_timed, describe), std::back_inserter(all));
  };
  const auto report = [&](const EpisodeLog& log, const Finding& finding) {
    add_each(log, [&](const Episode& episode) { return with_links(finding, gpu_.index, episode); });
  };
  report(lost_, {"gpu_lost", Severity::error, "", why_lost_, lost_gpu_advice});
  report(down_, {"link_down", Severity::error, "", "down, although this GPU should have the link",
                 down_link_advice});
  const bool has_failing_crc_rate =
      is_timed &&
      highest_crc_sum_ >= failing_crc_errors_per_second * std::min(seconds_, crc_window_seconds);
  add_each(grave_errors_,
           [&](const Episode& episode) { return error_finding(episode, run, true); });
  add_each(mild_errors_, [&](const Episode& episode) {
    return error_finding(episode, run,
                         has_failing_crc_rate && kind_rose(run, gpu_, episode, crc_kind));
  });
  report(implausible_,
         {"counter_implausible", Severity::warning, "",
          "a counter went backwards or exceeded the wire's rate, and was left out",
          "a driver reload or a GPU reset restarts the counters; for saved output, check the order "
          "of the files and --interval"});
  report(silent_, {"source_silent", Severity::warning, "", "the source gave no figures",
                   "check that DCGM or the driver still answers"});
  return all;
}

std::string LinkHealth::why_unchecked(const GpuWindow& run) const {
  if (!run.lost.empty()) return {};
  if (!run.unread.empty()) return run.unread;
  if (!gpu_.lists_all_links && gpu_.unavailable) return gpu_.unavailable->cause;
  if (!gpu_.lists_all_links && gpu_.states_only) return "the output does not list all its links";
  // A log that was cut within its last sample lacks a GPU there, which is no sign of anything.
  if (intervals_ > 0 && silent_for_intervals_ >= std::min(intervals_, silent_intervals)) {
    return "the source gave no figures at the end";
  }
  return {};
}

Finding with_links(Finding finding, int gpu, const Episode& episode) {
  std::vector<int> links = episode.members;
  std::erase(links, whole_gpu);
  finding.where = describe_links(gpu, links);
  for (const int link : links) finding.rows.push_back(describe_links(gpu, {link}));
  return finding;
}

}  // namespace bytelane
