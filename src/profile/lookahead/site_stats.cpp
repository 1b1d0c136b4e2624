#include "profile/lookahead/site_stats.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane::profile {
namespace {

// The time for which an access that hits holds up the instructions behind it.
constexpr double hit_nanoseconds = 0.5;
// An interrupt can make a line in L2 look this much slower, as if it were in L3. Where the data may
// well fit L2, only a longer delay is believed.
constexpr double doubtful_nanoseconds = 30;
// The line fetches that one core keeps in flight: with the prefetcher's help, and for a large
// stride.
constexpr double streamed_lines_in_flight = 24;
constexpr double strided_lines_in_flight = 10;
constexpr std::int64_t most_streamed_stride_bytes = 128;
constexpr std::size_t most_objects_of_site = 64;
constexpr std::size_t most_touches = 6;

// The part of a delay that the interrupt itself may have caused: all of `doubtful_nanoseconds` for
// delays up to 1.5 times that, falling to none at twice that.
double doubted_part_of(double delay_nanoseconds) {
  const double below_twice = (2 * doubtful_nanoseconds) - delay_nanoseconds;
  return std::clamp(2 * below_twice, 0.0, doubtful_nanoseconds);
}

double miss_chance(const Sightings& seen, double doubted_nanoseconds) {
  if (seen.executions == 0) return 0;
  const double overlap = seen.overlap_sum / seen.near.count();
  const double delay = std::max(0.0, seen.near.sure_mean() - doubted_nanoseconds) *
                       seen.near.count() / seen.executions / overlap;
  return delay / (delay + hit_nanoseconds);
}

}  // namespace

void Delays::add(double nanoseconds) {
  ++count_;
  sum_ += nanoseconds;
  sum_of_squares_ += nanoseconds * nanoseconds;
}

void Delays::add(const Delays& other) {
  count_ += other.count_;
  sum_ += other.sum_;
  sum_of_squares_ += other.sum_of_squares_;
}

double Delays::sure_mean() const {
  if (count_ < 2) return 0;
  const double variance = std::max(0.0, (sum_of_squares_ - (mean() * sum_)) / (count_ - 1));
  return std::max(0.0, mean() - (1.5 * std::sqrt(variance / count_)));
}

void Sightings::add(const Sightings& other) {
  bursts += other.bursts;
  far_walking_bursts += other.far_walking_bursts;
  hot_lines += other.hot_lines;
  executions += other.executions;
  steady_executions += other.steady_executions;
  near.add(other.near);
  far.add(other.far);
  overlap_sum += other.overlap_sum;
  stream_lines += other.stream_lines;
  stream_ideal_nanoseconds += other.stream_ideal_nanoseconds;
}

void SiteStats::add_shape(const AccessShape& shape) {
  if (shape.pattern) ++pattern_votes_.at(static_cast<std::size_t>(*shape.pattern));
  if (shape.stride_bytes &&
      (stride_votes_.size() < 16 || stride_votes_.contains(*shape.stride_bytes))) {
    ++stride_votes_[*shape.stride_bytes];
  }
  if (shape.used_bytes_per_line) {
    used_bytes_sum_ += *shape.used_bytes_per_line;
    ++used_bytes_count_;
  }
}

void SiteStats::add_line(const Owner& owner, std::uint64_t position, std::uint32_t bytes,
                         double delay) {
  if (position != last_position_) ++(position > last_position_ ? moves_up_ : moves_down_);
  last_position_ = position;
  lowest_ = std::min(lowest_, position);
  highest_ = std::max(highest_, position);
  if (votes_.size() >= most_objects_of_site && !votes_.contains(owner.place.object)) return;
  Votes& votes = votes_[owner.place.object];
  const double vote = std::max(delay, 0.0) + 0.1;  // a stream's lines all hit, but still count
  total_delay_ += vote;
  if (owner.is_guess()) {
    votes.by_neighbours += vote;
    return;
  }
  const std::uint32_t weight = owner.small_block_weight.value_or(1);
  votes.by_noted_blocks += vote * weight;
  if (weight > 1) ++sampled_block_hits_;
  if (votes.touches.size() < most_touches) votes.touches.push_back({owner.place.offset, bytes});
}

Sightings SiteStats::trusted() const {
  Sightings seen = calm_;
  if (calm_.bursts < 4 && rough_.bursts > 4 * calm_.bursts) seen.add(rough_);
  return seen;
}

std::optional<std::int64_t> SiteStats::usual_stride() const {
  if (stride_votes_.empty()) return std::nullopt;
  return std::ranges::max_element(stride_votes_, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

// A stream holds the loop up only if its lines cannot come as fast as the loop would use them.
double SiteStats::stream_chance(const Sightings& seen) const {
  if (seen.stream_lines == 0) return 0;
  const std::int64_t stride = usual_stride().value_or(0);
  const bool is_streamed = std::abs(static_cast<double>(stride)) <= most_streamed_stride_bytes;
  // A stream that can seldom be probed far ahead is mostly short pieces, as in a tiled loop.
  const double far_nanoseconds = seen.far.count() * 6 >= seen.bursts ? seen.far.sure_mean() : 0;
  const double delay_nanoseconds = std::max(far_nanoseconds, seen.near.sure_mean());
  const double supply_nanoseconds =
      (delay_nanoseconds - (seen.has_short_walks() ? doubted_part_of(delay_nanoseconds) : 0)) /
      (is_streamed ? streamed_lines_in_flight : strided_lines_in_flight);
  const double demand_nanoseconds = seen.stream_ideal_nanoseconds / seen.stream_lines;
  return std::clamp((supply_nanoseconds / demand_nanoseconds) - 0.5, 0.0, 1.0);
}

double SiteStats::waiting_chance() const {
  // Data this small stays in L2 unless other data pushes it out, and then the other is to blame.
  if (highest_ < lowest_ || highest_ - lowest_ < l2_bytes_) return 0;
  const Sightings seen = trusted();
  if (seen.near.count() == 0) return 0;
  if (seen.steady_executions * 2 <= seen.executions) {
    const double fresh_fraction = 1 - (seen.hot_lines / seen.near.count());
    return miss_chance(seen, fresh_fraction < 0.65 ? doubtful_nanoseconds * fresh_fraction : 0);
  }
  // Short walks, as over the chosen rows of a table, end before the prefetcher has caught up.
  return std::max(stream_chance(seen),
                  seen.has_short_walks() ? miss_chance(seen, doubtful_nanoseconds) : 0);
}

AccessShape SiteStats::shape() const {
  AccessShape shape;
  std::array votes = pattern_votes_;
  // A short burst may end before a chain shows itself.
  votes.at(static_cast<std::size_t>(Pattern::chase)) *= 2;
  const auto* const best = std::ranges::max_element(votes);
  if (*best > 0) shape.pattern = static_cast<Pattern>(best - votes.begin());
  // A long loop runs the site only once in a burst, but its address still jumps up and down from
  // one burst to the next.
  const bool jumps = std::min(moves_up_, moves_down_) >= 4 + ((moves_up_ + moves_down_) / 4);
  if (*best == 0 && jumps) shape.pattern = Pattern::irregular;
  // The wait is then for the jump to each row, not for the walk along it.
  if (const Sightings seen = trusted();
      shape.pattern == Pattern::sequential && seen.has_short_walks() && seen.near.count() > 0 &&
      miss_chance(seen, doubtful_nanoseconds) > 2 * stream_chance(seen)) {
    shape.pattern = Pattern::irregular;
  }
  if (shape.pattern == Pattern::sequential || shape.pattern == Pattern::strided)
    shape.stride_bytes = usual_stride();
  if (used_bytes_count_ > 0)
    shape.used_bytes_per_line = std::round(used_bytes_sum_ / used_bytes_count_);
  return shape;
}

// Accesses to recorded blocks are an unbiased sample. Guesses from neighbouring blocks count only
// where there are too few of those.
std::map<ObjectId, double> SiteStats::objects() const {
  std::map<ObjectId, double> parts;
  double total = 0;
  for (const auto& [object, votes] : votes_) {
    const double part = votes.by_noted_blocks + (sampled_block_hits_ < 4 ? votes.by_neighbours : 0);
    if (part > 0) parts[object] = part;
    total += part;
  }
  for (auto& [object, part] : parts) part /= total;
  return parts;
}

std::vector<Touch> SiteStats::touches_of(ObjectId object) const {
  const auto votes = votes_.find(object);
  return votes == votes_.end() ? std::vector<Touch>() : votes->second.touches;
}

}  // namespace bytelane::profile
