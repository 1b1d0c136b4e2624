#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "profile/evidence/sharing.hpp"
#include "profile/lookahead/site_stats.hpp"

namespace bytelane::profile {

struct CoreFacts {
  double ticks_per_nanosecond = 1;
  std::uint64_t l2_bytes = 512U << 10U;
};

struct BurstSample {
  SampleRecord record;
  std::vector<BurstSite> sites;
  std::vector<BurstLine> lines;
  CallStack stack;
};

// A line that turns up in burst after burst is in use all the time, and so in the cache. It can
// still be slow to load, since a hypervisor may empty the caches and the TLB at every interrupt.
class HotLines {
 public:
  // Whether an earlier burst touched the line, not long ago.
  bool recurs(int process, std::uint64_t address) {
    const std::uint64_t key = (address / line_bytes) ^ (static_cast<std::uint64_t>(process) << 42U);
    return std::exchange(recent_[(key * 0x9e37'79b9'7f4a'7c15) >> (64 - slot_bits)], key) == key;
  }

 private:
  static constexpr unsigned slot_bits = 13;  // as many lines as a small L2 holds

  std::vector<std::uint64_t> recent_ = std::vector<std::uint64_t>(1U << slot_bits);
};

// Turns bursts into waits. The timer interrupts just after the instruction that stalls the core, so
// the samples show where the time goes. The bursts show whether that instruction misses.
class Estimator {
 public:
  explicit Estimator(const CoreFacts& core)
      : ticks_per_nanosecond_(core.ticks_per_nanosecond), l2_bytes_(core.l2_bytes) {}

  void add(SampledProcesses& processes, const SampledProcess& process, const BurstSample& sample);

  [[nodiscard]] double sampled_seconds() const;
  // Fills in the waits, shared lines and counts. All samples together have `sampled_share`.
  void conclude(Evidence& evidence, double sampled_share) const;

 private:
  static constexpr ObjectId small_blocks = ~ObjectId{0};

  struct SiteKey {
    Location instruction;
    ObjectId object = 0;
    auto operator<=>(const SiteKey&) const = default;
  };
  using Sites = std::map<SiteKey, SiteStats>;
  using Site = Sites::value_type;

  // An access that a sample may have waited for.
  struct Suspect {
    const Site* site = nullptr;
    double closeness = 1;
    LineId line;
    ObjectId object = 0;            // the one that holds the line
    const Site* partner = nullptr;  // a site whose miss overlapped this one
    double partners_part = 0;
  };
  struct KeptSample {
    CallStack stack;
    std::vector<Suspect> suspects;
    Suspect stall;  // from stall_in(), if the burst did not come round
    bool came_round = false;
    bool is_blind = false;  // its burst saw next to nothing
    double periods = 0;
  };
  struct SeenLine;
  class Tally;

  void count_burst(const SampleRecord& record);
  [[nodiscard]] std::vector<SeenLine> see_lines(SampledProcesses& processes,
                                                const SampledProcess& process,
                                                const BurstSample& sample);
  [[nodiscard]] std::vector<Suspect> add_sites(SampledProcesses& processes,
                                               const SampledProcess& process,
                                               const BurstSample& sample,
                                               std::span<const SeenLine> lines);
  [[nodiscard]] Sightings walk_by_line(const BurstSample& sample, const BurstSite& site,
                                       double own_lines) const;
  [[nodiscard]] double delay_of(std::uint16_t ticks) const;
  [[nodiscard]] Site* site_for(const Location& instruction, const Owner& owner);
  [[nodiscard]] const SeenLine* add_site(const BurstSample& sample, std::size_t site,
                                         std::span<const SeenLine> lines);
  [[nodiscard]] double stream_lines_beside(const BurstSample& sample, const BurstSite& site) const;
  [[nodiscard]] Suspect stall_in(const BurstSample& sample, std::span<const SeenLine> lines) const;
  static void find_partner(Suspect& suspect, const SeenLine& first,
                           std::span<const SeenLine> lines);
  void add_far_probes(SampledProcesses& processes, const SampledProcess& process,
                      const BurstSample& sample);
  void add_line_uses(SampledProcesses& processes, const SampledProcess& process,
                     const BurstSample& sample);
  void keep(KeptSample sample);
  [[nodiscard]] static Suspect suspect_at(const Site& site, double closeness);
  [[nodiscard]] double sharing_chance(const Suspect& suspect) const;
  [[nodiscard]] double chance_of(const Suspect& suspect) const;
  [[nodiscard]] double blame(Tally& tally, const KeptSample& sample, const Suspect& culprit,
                             double share) const;
  [[nodiscard]] std::vector<Suspect> culprits_of(const KeptSample& sample) const;
  [[nodiscard]] std::vector<Suspect> sites_ending_at(const Location& ip) const;

  double ticks_per_nanosecond_;
  std::uint64_t l2_bytes_;
  double reference_ticks_ = 0;  // a running mean
  Sites sites_;
  HotLines hot_lines_;
  Delays false_stalls_;  // delays of hot lines, which are an artefact of the interrupt
  SharingDetector sharing_;
  std::vector<KeptSample> kept_;  // a uniform random subset of all samples
  std::mt19937_64 random_{std::random_device()()};
  // The last sample at each thread and instruction. It stands in for a later one that has no burst.
  std::map<std::pair<int, Location>, KeptSample> last_at_;
  std::uint64_t samples_ = 0;
  std::uint64_t periods_ = 0;
  std::uint64_t burst_periods_ = 0;
  BurstCounts counts_;
  std::uint64_t preempted_bursts_ = 0;
  int first_thread_ = 0;
  bool has_several_threads_ = false;
};

}  // namespace bytelane::profile
