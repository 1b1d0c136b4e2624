#include "analysis/bottleneck.hpp"

#include <algorithm>

namespace bytelane {
namespace {

// One channel or link is always a little above its total, and is named only if it stands out.
constexpr double lead_of_a_total = 0.05;

// A source with one kind of path leaves that out of its gauges' names.
std::string path_name(const Gauge& gauge) {
  const bool is_only_kind = std::string_view(gauge.path) == gauge.source->title;
  return is_only_kind && gauge.name != gauge.path ? fmt::format("{} of {}", gauge.path, gauge.name)
                                                  : gauge.name;
}

struct PathCoverage {
  std::string_view path;
  bool has_value = false;
  bool has_gap = false;
  bool has_share = false;
  bool lacks_share = false;

  void add(const Gauge& gauge, const GaugeValue& now, bool was_seen) {
    const bool counts_alone = gauge.needs_own_limit && now.status != Status::empty;
    has_value |= now.value || was_seen;
    has_gap |= !now.value && (counts_alone || gauge.kind == GaugeKind::total);
    has_share |= now.share() || (!now.value && was_seen);
    lacks_share |= counts_alone && now.value && !now.share();
  }
};

}  // namespace

void BottleneckWatch::Track::add(const GaugeValue& now, double share, double seconds) {
  const bool is_high = now.status == Status::high;
  latest.seconds_at_limit = is_high ? latest.seconds_at_limit + seconds : 0;
  latest.share = latest.peak_share = share;
  if (intervals++ > 0 && has_limit_changed(whole_run.limit_bytes_per_second, now.limit.value_or(0)))
    whole_run.has_limit_changed = true;
  whole_run.seconds += seconds;
  whole_run.share += (share - whole_run.share) * seconds / whole_run.seconds;
  whole_run.peak_share = std::max(whole_run.peak_share, share);
  if (is_high) {
    ++intervals_at_limit;
    whole_run.seconds_at_limit += seconds;
  }
  for (Bottleneck::Path* path : {&latest, &whole_run}) {
    path->limit_bytes_per_second = now.limit.value_or(0);
    path->is_estimate = now.is_estimate || now.are_headers_estimated;
    path->includes_headers = now.share_with_headers.has_value();
  }
}

double BottleneckWatch::Track::lasting_seconds_at_limit() const {
  const bool lasts = intervals_at_limit >= std::min(2, intervals) &&
                     whole_run.seconds_at_limit >= 0.1 * whole_run.seconds;
  return lasts ? whole_run.seconds_at_limit : 0;
}

void BottleneckWatch::add(const Frame& interval) {
  if (gauges_.empty()) gauges_ = gauges_of(interval);
  tracks_.resize(gauges_.size());
  if (interval.is_too_short || interval.seconds <= 0) return;
  const auto values = gauge_values(interval);
  std::vector<bool> has_share(gauges_.size());
  for (std::size_t at = 0; at < gauges_.size(); ++at) {
    if (gauges_[at].path == nullptr) continue;
    Track& track = tracks_[at];
    if (!values[at].is_between_samples) track.last_sample = values[at];
    const auto share = track.last_sample.share();
    has_share[at] = share.has_value();
    if (share) {
      track.add(track.last_sample, *share, interval.seconds);
    } else {
      track.latest.seconds_at_limit = 0;
    }
  }
  const auto before = std::exchange(nearest_, nearest_of(false, has_share));
  seconds_as_nearest_ = (nearest_ == before ? seconds_as_nearest_ : 0) + interval.seconds;
}

// Of a whole run, the path that was at its limit longest comes before the one with the highest
// mean.
std::optional<std::size_t> BottleneckWatch::nearest_of(bool is_of_run,
                                                       const std::vector<bool>& may_be) const {
  const auto rank = [&](std::size_t at) {
    const Bottleneck::Path& path = is_of_run ? tracks_[at].whole_run : tracks_[at].latest;
    const double is_at_limit = path.seconds_at_limit > 0 ? 1 : 0;
    return std::pair{is_of_run ? tracks_[at].lasting_seconds_at_limit() : is_at_limit,
                     path.share + (gauges_[at].kind == GaugeKind::total ? lead_of_a_total : 0)};
  };
  std::optional<std::size_t> nearest;
  for (std::size_t at = 0; at < may_be.size(); ++at) {
    if (may_be[at] && (!nearest || rank(at) > rank(*nearest))) nearest = at;
  }
  return nearest;
}

void BottleneckWatch::name_gaps(const std::vector<GaugeValue>& values,
                                Bottleneck& bottleneck) const {
  std::vector<PathCoverage> paths;
  for (std::size_t at = 0; at < gauges_.size(); ++at) {
    if (gauges_[at].path == nullptr || values[at].is_unused) continue;
    auto path = std::ranges::find(paths, gauges_[at].path, &PathCoverage::path);
    if (path == paths.end()) path = paths.insert(path, {gauges_[at].path});
    const Track& track = tracks_[at];
    path->add(gauges_[at], values[at].is_between_samples ? track.last_sample : values[at],
              track.intervals > 0);
  }
  for (const auto& [path, has_value, has_gap, has_share, lacks_share] : paths) {
    if (has_gap || !has_value)
      bottleneck.not_measured.push_back(std::string(path) + (has_value ? " (in part)" : ""));
    if (has_value && (lacks_share || !has_share))
      bottleneck.without_limit.push_back(std::string(path) + (has_share ? " (in part)" : ""));
  }
}

void BottleneckWatch::mark(Frame& frame) const {
  if (std::ranges::count(gauges_, nullptr, &Gauge::path) == std::ssize(gauges_)) return;
  const auto values = gauge_values(frame);
  auto& bottleneck = frame.of<Bottleneck>();
  name_gaps(values, bottleneck);
  for (const Source* source : sources()) {
    if (source->has_paths && std::ranges::count(frame.sources, source) == 0)
      bottleneck.not_in_run.emplace_back(source->title);
  }
  std::ranges::copy(left_out_, std::back_inserter(bottleneck.not_in_run));
  // The summary may have withdrawn a limit, or a figure, that some of its intervals believed.
  std::vector<bool> may_be(tracks_.size());
  for (std::size_t at = 0; at < may_be.size(); ++at)
    may_be[at] = tracks_[at].intervals > 0 && values[at].limit;
  const auto at = frame.is_summary ? nearest_of(true, may_be) : nearest_;
  if (!at) return;
  auto& path =
      bottleneck.nearest.emplace(frame.is_summary ? tracks_[*at].whole_run : tracks_[*at].latest);
  path.name = path_name(gauges_[*at]);
  if (!frame.is_summary) path.seconds = seconds_as_nearest_;
}

}  // namespace bytelane
