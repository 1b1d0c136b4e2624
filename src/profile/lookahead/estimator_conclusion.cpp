// The part of the estimator that blames each sample, once the run has ended.
#include <algorithm>
#include <tuple>

#include "profile/lookahead/estimator.hpp"

namespace bytelane::profile {

// If a sample's own burst did not come round, other bursts tell which instruction precedes it.
std::vector<Estimator::Suspect> Estimator::sites_ending_at(const Location& ip) const {
  constexpr std::uint64_t longest_instruction_bytes = 15;
  std::vector<Suspect> suspects;
  double total_delay = 0;
  for (auto site = sites_.lower_bound({{ip.binary, ip.address - longest_instruction_bytes}});
       site != sites_.end() && site->first.instruction < ip; ++site) {
    if (site->first.instruction.address + site->second.last.instruction_bytes != ip.address)
      continue;
    suspects.push_back(suspect_at(*site, site->second.total_delay() + 1));
    total_delay += suspects.back().closeness;
  }
  for (Suspect& suspect : suspects) suspect.closeness /= total_delay;
  return suspects;
}

class Estimator::Tally {
 public:
  void add(const KeptSample& sample, const Suspect& suspect, double share, bool is_shared) {
    CallStack stack = sample.stack;
    stack.front() = suspect.site->first.instruction;
    if (is_shared) {
      line_shares[suspect.line] += share;
      shares_[{stack, suspect.site, suspect.object}] += share;
    } else {
      shares_[{stack, suspect.site, std::nullopt}] += share;
    }
  }

  [[nodiscard]] std::vector<Wait> waits() const {
    std::vector<Wait> waits;
    for (const auto& [key, share] : shares_) {
      const auto& [stack, site, shared_object] = key;
      const SiteStats& stats = site->second;
      const auto objects =
          shared_object ? std::map{std::pair(*shared_object, 1.0)} : stats.objects();
      for (const auto& [object, part] : objects) {
        waits.push_back({.stack = stack,
                         .object = object,
                         .share = share * part,
                         .shape = shared_object ? AccessShape{} : stats.shape(),
                         .touches = stats.touches_of(object),
                         .writes = stats.last.writes,
                         .is_shared_line = shared_object.has_value()});
      }
    }
    return waits;
  }

  std::map<LineId, double> line_shares;

 private:
  std::map<std::tuple<CallStack, const Site*, std::optional<ObjectId>>, double> shares_;
};

double Estimator::sharing_chance(const Suspect& suspect) const {
  // An atomic operation on a line that is not shared takes about a tenth as long.
  constexpr double shared_line_chance = 0.9;
  return shared_line_chance * sharing_.conflict_fraction(suspect.line);
}

double Estimator::chance_of(const Suspect& suspect) const {
  return std::max(sharing_chance(suspect), suspect.site->second.waiting_chance()) *
         suspect.closeness;
}

// Only one of the accesses before a sample stalled it. But where the sample has no suspects of its
// own, the instruction before may have accessed any of its objects.
std::vector<Estimator::Suspect> Estimator::culprits_of(const KeptSample& sample) const {
  if (sample.suspects.empty() && !sample.came_round) return sites_ending_at(sample.stack.front());
  if (sample.suspects.empty()) return {};
  return {
      std::ranges::max(sample.suspects, {}, [&](const Suspect& one) { return chance_of(one); })};
}

// Returns the part of `share` that waited.
double Estimator::blame(Tally& tally, const KeptSample& sample, const Suspect& culprit,
                        double share) const {
  const double waited = share * chance_of(culprit);
  const bool is_shared = sharing_chance(culprit) > culprit.site->second.waiting_chance();
  const double partners = culprit.partner == nullptr || is_shared
                              ? 0
                              : culprit.partners_part * culprit.partner->second.waiting_chance();
  if (waited > 0) tally.add(sample, culprit, waited * (1 - partners), is_shared);
  if (waited * partners > 0) tally.add(sample, {culprit.partner}, waited * partners, false);
  return waited;
}

void Estimator::conclude(Evidence& evidence, double sampled_share) const {
  double kept_periods = 0;
  for (const KeptSample& sample : kept_) kept_periods += sample.periods;
  const auto stalled_share_of = [&](const KeptSample& sample) {
    if (sample.stall.site == nullptr) return 0.0;
    const double with_all_bursts =
        static_cast<double>(periods_) / static_cast<double>(burst_periods_);
    return sampled_share * sample.periods / kept_periods * sample.stall.closeness * with_all_bursts;
  };
  Tally tally;
  // Waits where the burst did not come round, estimated from where the timer interrupted.
  double loopless_share = 0;
  double stalled_share = 0;  // the same, estimated from the misses within each burst
  for (const KeptSample& sample : kept_) {
    const double share = sampled_share * sample.periods / kept_periods;
    const std::vector<Suspect> culprits = culprits_of(sample);
    if (culprits.empty() && sample.is_blind) evidence.unsampled_share += share;
    for (const Suspect& culprit : culprits) {
      const double waited = blame(tally, sample, culprit, share);
      if (!sample.came_round) loopless_share += waited;
    }
    stalled_share += stalled_share_of(sample);
  }
  // In a large program with no hot loop, most instructions are seen too seldom to be judged.
  for (const KeptSample& sample : kept_) {
    if (sample.stall.site == nullptr || stalled_share <= loopless_share) continue;
    tally.add(sample, sample.stall,
              stalled_share_of(sample) * (1 - (loopless_share / stalled_share)), false);
  }
  if (counts_.bursts >= 20 && preempted_bursts_ * 2 > counts_.bursts) {
    evidence.notes.push_back({"disturbed", Severity::warning, "the command",
                              "it was often preempted by other threads, which evict its data from "
                              "the caches, so even small data may show cache misses",
                              "run it with no more busy threads than CPUs, on a quiet machine"});
  }
  evidence.samples = samples_;
  evidence.bursts = counts_;
  evidence.waits = tally.waits();
  evidence.shared_lines = sharing_.describe(tally.line_shares);
}

}  // namespace bytelane::profile
