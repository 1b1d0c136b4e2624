#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "profile/evidence/sharing.hpp"
#include "profile/lookahead/processes.hpp"

namespace bytelane::profile {

// Timed loads, in nanoseconds above a load from L2.
class Delays {
 public:
  void add(double nanoseconds);
  void add(const Delays& other);
  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] double mean() const { return count_ == 0 ? 0 : sum_ / count_; }
  // The mean minus 1.5 standard errors; never below 0.
  [[nodiscard]] double sure_mean() const;

 private:
  double count_ = 0;
  double sum_ = 0;
  double sum_of_squares_ = 0;
};

// A site's statistics over bursts. Those of preempted threads are kept in a second set.
struct Sightings {
  double bursts = 0;
  double far_walking_bursts = 0;
  double hot_lines = 0;  // among `near`
  double executions = 0;
  double steady_executions = 0;         // in bursts where its stride was constant
  Delays near;                          // of the lines that it was the first to touch
  Delays far;                           // of its stream, beyond the prefetcher's reach
  double overlap_sum = 0;               // summed over `near`: misses that could overlap
  double stream_lines = 0;              // of all the streams in those bursts
  double stream_ideal_nanoseconds = 0;  // the time of those bursts if nothing missed

  void add(const Sightings& other);
  [[nodiscard]] bool has_short_walks() const { return far_walking_bursts * 4 < bursts; }
};

// All that is known of one instruction's accesses to one object, or to small blocks.
class SiteStats {
 public:
  explicit SiteStats(std::uint64_t l2_bytes) : l2_bytes_(l2_bytes) {}

  // A preempted thread may find the caches emptied, so those bursts count only if others are few.
  [[nodiscard]] Sightings& sightings(bool was_preempted) { return was_preempted ? rough_ : calm_; }
  void add_shape(const AccessShape& shape);
  // `position` is the offset in a large object, or else the address.
  void add_line(const Owner& owner, std::uint64_t position, std::uint32_t bytes, double delay);
  [[nodiscard]] bool has_covered(std::uint64_t position) const {
    return position >= lowest_ && position <= highest_;
  }

  // The chance that a sample just after this instruction waited for memory.
  [[nodiscard]] double waiting_chance() const;
  // The sum over all its timed lines, in nanoseconds.
  [[nodiscard]] double total_delay() const { return total_delay_; }
  [[nodiscard]] AccessShape shape() const;
  // The objects that its misses went to, with fractions that add up to 1.
  [[nodiscard]] std::map<ObjectId, double> objects() const;
  [[nodiscard]] std::vector<Touch> touches_of(ObjectId object) const;

  struct LastAccess {
    LineId line;
    ObjectId object = 0;
    std::uint8_t instruction_bytes = 0;
    bool writes = false;
  };
  LastAccess last;

 private:
  struct Votes {
    double by_noted_blocks = 0;
    double by_neighbours = 0;
    std::vector<Touch> touches;
  };

  [[nodiscard]] Sightings trusted() const;
  [[nodiscard]] std::optional<std::int64_t> usual_stride() const;
  [[nodiscard]] double stream_chance(const Sightings& seen) const;

  std::uint64_t l2_bytes_;
  Sightings calm_;
  Sightings rough_;
  std::uint64_t lowest_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t highest_ = 0;
  std::uint64_t last_position_ = 0;
  std::uint32_t moves_up_ = 0;
  std::uint32_t moves_down_ = 0;
  std::array<std::uint32_t, pattern_names.size()> pattern_votes_{};
  std::map<std::int64_t, std::uint32_t> stride_votes_;
  double total_delay_ = 0;
  double used_bytes_sum_ = 0;
  double used_bytes_count_ = 0;
  std::map<ObjectId, Votes> votes_;
  std::uint64_t sampled_block_hits_ = 0;
};

}  // namespace bytelane::profile
