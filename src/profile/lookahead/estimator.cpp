// The part of the estimator that takes in samples while the program runs.
#include "profile/lookahead/estimator.hpp"

#include <algorithm>

#include "profile/lookahead/burst_shapes.hpp"

namespace bytelane::profile {
namespace {

constexpr std::size_t most_sites = 100'000;
constexpr std::size_t most_kept_samples = 20'000;
constexpr double l2_nanoseconds = 5;  // L2's latency beyond L1's, which the core hides
// The core may already have fetched what the first instructions of a burst need.
constexpr std::uint32_t window_steps = 200;
constexpr double least_stall_nanoseconds = 40;  // for one miss by itself to count
constexpr double most_overlapping_misses = 8;

bool is_just_before(const BurstSite& site) {
  if (site.steps_before_sample == BurstSite::far_from_sample) return false;
  // A full store buffer stops a store before it runs, and a string instruction stops in its middle.
  return site.steps_before_sample > 0 || site.has(BurstSite::repeated) ||
         site.has(BurstSite::writes);
}

}  // namespace

struct Estimator::SeenLine {
  const BurstLine* line = nullptr;
  std::optional<Owner> owner;
  Site* site = nullptr;
  double delay = 0;
  bool is_hot = false;
};

double Estimator::delay_of(std::uint16_t ticks) const {
  return ((ticks - reference_ticks_) / ticks_per_nanosecond_) - l2_nanoseconds;
}

Estimator::Site* Estimator::site_for(const Location& instruction, const Owner& owner) {
  const SiteKey key{instruction, owner.small_block_weight ? small_blocks : owner.place.object};
  if (sites_.size() >= most_sites && !sites_.contains(key)) return nullptr;
  return &*sites_.try_emplace(key, l2_bytes_).first;
}

Estimator::Suspect Estimator::suspect_at(const Site& site, double closeness) {
  return {&site, closeness, site.second.last.line, site.second.last.object};
}

void Estimator::add(SampledProcesses& processes, const SampledProcess& process,
                    const BurstSample& sample) {
  const SampleRecord& record = sample.record;
  periods_ += record.periods;
  ++samples_;
  const std::pair place(record.thread, sample.stack.front());
  if (record.has_burst == 0) {
    const auto last = last_at_.find(place);
    KeptSample kept = last == last_at_.end() ? KeptSample{.stack = sample.stack} : last->second;
    kept.periods = record.periods;
    kept.stall = {};
    keep(std::move(kept));
    return;
  }
  count_burst(record);
  const std::vector<SeenLine> lines = see_lines(processes, process, sample);
  KeptSample kept{.stack = sample.stack,
                  .suspects = add_sites(processes, process, sample, lines),
                  .came_round = record.came_round != 0,
                  .is_blind = record.steps < 8,
                  .periods = static_cast<double>(record.periods)};
  if (!kept.came_round && record.was_preempted == 0 && false_stalls_.count() > 0)
    kept.stall = stall_in(sample, lines);
  add_far_probes(processes, process, sample);
  add_line_uses(processes, process, sample);
  if (last_at_.size() >= most_kept_samples) last_at_.clear();
  last_at_[place] = kept;
  keep(std::move(kept));
}

void Estimator::count_burst(const SampleRecord& record) {
  burst_periods_ += record.periods;
  if (first_thread_ == 0) first_thread_ = record.thread;
  has_several_threads_ = has_several_threads_ || record.thread != first_thread_;
  ++counts_.bursts;
  preempted_bursts_ += record.was_preempted != 0 ? 1 : 0;
  counts_.instructions += record.steps;
  counts_.skipped_instructions += record.skipped_steps;
  counts_.ended_by_unknown += record.ended_by_unknown;
  if (const double ticks = static_cast<double>(record.reference_ticks) / reference_loads;
      ticks > 0 && (reference_ticks_ == 0 || ticks < 2 * reference_ticks_)) {
    const double memory = std::min(static_cast<double>(counts_.bursts), 64.0);
    reference_ticks_ += (ticks - reference_ticks_) / (reference_ticks_ == 0 ? 1 : memory);
  }
}

std::vector<Estimator::SeenLine> Estimator::see_lines(SampledProcesses& processes,
                                                      const SampledProcess& process,
                                                      const BurstSample& sample) {
  std::vector<SeenLine> lines;
  for (const BurstLine& line : sample.lines) {
    const auto owner = processes.owner_of(process, line.address, sample.record.frame.stack_pointer);
    const Location instruction = process.space.locate(sample.sites[line.site].ip);
    const double delay = line.ticks == 0 ? 0 : delay_of(line.ticks);
    const bool is_hot = hot_lines_.recurs(process.id, line.address);
    if (is_hot) false_stalls_.add(delay < least_stall_nanoseconds ? 0 : delay);
    lines.push_back({&line, owner, owner ? site_for(instruction, *owner) : nullptr,
                     is_hot ? 0 : delay, is_hot});
  }
  return lines;
}

// Returns the accesses that the sample may have waited for.
std::vector<Estimator::Suspect> Estimator::add_sites(SampledProcesses& processes,
                                                     const SampledProcess& process,
                                                     const BurstSample& sample,
                                                     std::span<const SeenLine> lines) {
  std::vector<Suspect> suspects;
  for (std::size_t at = 0; at < sample.sites.size(); ++at) {
    const BurstSite& site = sample.sites[at];
    const SeenLine* line = add_site(sample, at, lines);
    // A site that was never the first to touch a line can still wait for another core.
    if (line == nullptr && !has_several_threads_) continue;
    const std::uint64_t address = line != nullptr ? line->line->address : site.first_address;
    const auto owner = processes.owner_of(process, address, sample.record.frame.stack_pointer);
    if (!owner) continue;
    Site* entry = site_for(process.space.locate(site.ip), *owner);
    if (entry == nullptr) continue;
    entry->second.last = {line_id_of(process.id, process.space, address), owner->place.object,
                          site.length, site.has(BurstSite::writes)};
    if (!is_just_before(site)) continue;
    suspects.push_back(suspect_at(*entry, site.steps_before_sample <= 1 ? 1 : 0.5));
    if (line != nullptr) find_partner(suspects.back(), *line, lines);
  }
  return suspects;
}

// Of two misses that are under way together, the timer blames only the first. They share that time.
void Estimator::find_partner(Suspect& suspect, const SeenLine& first,
                             std::span<const SeenLine> lines) {
  constexpr int most_steps_apart = 32;
  for (const SeenLine& later : lines) {
    const int steps = later.line->step - first.line->step;
    if (steps <= 0 || steps > most_steps_apart || later.site == nullptr || first.delay <= 0 ||
        later.site->first.object == suspect.site->first.object ||
        later.line->misses_behind > first.line->misses_behind) {
      continue;
    }
    const double part = std::min(later.delay / first.delay, 1.0) / 2;
    if (part <= suspect.partners_part) continue;
    suspect.partner = later.site;
    suspect.partners_part = part;
  }
}

// Counts the lines of the site's stream, and of the other streams that come from memory at the same
// time.
double Estimator::stream_lines_beside(const BurstSample& sample, const BurstSite& site) const {
  constexpr double least_memory_nanoseconds = 40;
  std::vector<const BurstSite*> streams{&site};
  for (const BurstSite& other : sample.sites) {
    if (other.far_ticks != 0 && delay_of(other.far_ticks) > least_memory_nanoseconds)
      streams.push_back(&other);
  }
  return static_cast<double>(std::ranges::count_if(sample.lines, [&](const BurstLine& line) {
    return std::ranges::any_of(streams, [&](const BurstSite* stream) {
      return are_one_stream(*stream, sample.sites[line.site]);
    });
  }));
}

// The burst's statistics for a site, divided among its lines, since those may lie in different
// objects.
Sightings Estimator::walk_by_line(const BurstSample& sample, const BurstSite& site,
                                  double own_lines) const {
  Sightings walk{.bursts = 1 / own_lines, .executions = site.timed_executions / own_lines};
  if (!site.is_steady()) return walk;
  walk.far_walking_bursts = site.has(BurstSite::walks_far) ? walk.bursts : 0;
  walk.steady_executions = walk.executions;
  const bool is_string = site.has(BurstSite::repeated);  // about a cycle for each line
  walk.stream_lines = is_string ? 1 : stream_lines_beside(sample, site);
  walk.stream_ideal_nanoseconds =
      (is_string ? 1 : std::max(sample.record.ideal_cycles, 1U)) / ticks_per_nanosecond_;
  return walk;
}

// Returns one of the site's lines, chosen at random and weighted by delay.
const Estimator::SeenLine* Estimator::add_site(const BurstSample& sample, std::size_t site_index,
                                               std::span<const SeenLine> lines) {
  const BurstSite& site = sample.sites[site_index];
  const SampleRecord& record = sample.record;
  const auto own_lines = static_cast<double>(std::ranges::count_if(
      lines, [&](const SeenLine& seen) { return seen.line->site == site_index; }));
  if (own_lines == 0) return nullptr;
  const auto misses = static_cast<double>(
      std::ranges::count_if(lines, [](const SeenLine& seen) { return seen.delay > 5; }));
  const Sightings walk = walk_by_line(sample, site, own_lines);
  const double overlap =
      site.has(BurstSite::chases)
          ? 1
          : std::clamp(misses * window_steps / std::max(record.steps, window_steps), 1.0,
                       most_overlapping_misses);

  const SeenLine* chosen = nullptr;
  double total_delay = 0;
  for (const SeenLine& seen : lines) {
    if (seen.line->site != site_index || seen.site == nullptr || !seen.owner) continue;
    SiteStats& stats = seen.site->second;
    const bool is_small = seen.owner->small_block_weight.has_value();
    stats.add_line(*seen.owner, is_small ? seen.line->address : seen.owner->place.offset,
                   site.access_bytes, seen.delay);
    stats.last.instruction_bytes = site.length;
    stats.last.writes = site.has(BurstSite::writes);
    Sightings& sightings = stats.sightings(record.was_preempted != 0);
    if (seen.line->ticks != 0) {
      sightings.near.add(seen.delay);
      sightings.overlap_sum += overlap;
      sightings.hot_lines += seen.is_hot ? 1 : 0;
    }
    sightings.add(walk);
    const double delay = std::max(seen.delay, 0.1);
    total_delay += delay;
    if (std::bernoulli_distribution(delay / total_delay)(random_)) chosen = &seen;
  }
  if (chosen != nullptr) {
    chosen->site->second.add_shape(shape_in_burst(sample.sites, sample.lines, site_index));
  }
  return chosen;
}

// Estimates which fraction of the burst's running time its misses would take, and blames that on
// the site of the slowest miss.
Estimator::Suspect Estimator::stall_in(const BurstSample& sample,
                                       std::span<const SeenLine> lines) const {
  constexpr double instructions_per_cycle =
      1.5;  // of code without loops, whose branches often miss
  const SeenLine* slowest = nullptr;
  double stall_nanoseconds = 0;
  int last_miss_step = -static_cast<int>(window_steps);
  for (const SeenLine& seen : lines) {
    if (seen.is_hot || !sample.sites[seen.line->site].has(BurstSite::reads)) continue;
    stall_nanoseconds -= false_stalls_.mean();
    if (seen.site == nullptr || seen.delay < least_stall_nanoseconds) continue;
    const bool overlaps = seen.line->step - last_miss_step < static_cast<int>(window_steps / 4);
    if (overlaps) continue;
    last_miss_step = seen.line->step;
    stall_nanoseconds += seen.delay;
    if (slowest == nullptr || seen.delay > slowest->delay) slowest = &seen;
  }
  if (slowest == nullptr || stall_nanoseconds <= 0 || sample.record.steps < window_steps / 2)
    return {};
  const double work_nanoseconds =
      std::max<double>(sample.record.ideal_cycles, sample.record.steps / instructions_per_cycle) /
      ticks_per_nanosecond_;
  return {slowest->site, stall_nanoseconds / (stall_nanoseconds + work_nanoseconds)};
}

// A load timed far ahead on a stream counts for each of the stream's sites that is known to get
// that far.
void Estimator::add_far_probes(SampledProcesses& processes, const SampledProcess& process,
                               const BurstSample& sample) {
  for (const BurstSite& probed : sample.sites) {
    if (probed.far_address == 0 || probed.far_ticks == 0) continue;
    const auto owner = processes.owner_of(process, probed.far_address, 0);
    if (!owner) continue;
    const bool is_small = owner->small_block_weight.has_value();
    for (const BurstSite& site : sample.sites) {
      if (!are_one_stream(probed, site)) continue;
      const auto entry = sites_.find(
          {process.space.locate(site.ip), is_small ? small_blocks : owner->place.object});
      if (entry != sites_.end() &&
          entry->second.has_covered(is_small ? probed.far_address : owner->place.offset)) {
        entry->second.sightings(sample.record.was_preempted != 0)
            .far.add(delay_of(probed.far_ticks));
      }
    }
  }
}

void Estimator::add_line_uses(SampledProcesses& processes, const SampledProcess& process,
                              const BurstSample& sample) {
  const SampleRecord& record = sample.record;
  if (!has_several_threads_) return;
  int passing_lines = 0;  // of the lines that are touched only briefly, a few are enough
  CallStack stack = sample.stack;
  for (const BurstLine& line : sample.lines) {
    const BurstSite& first = sample.sites[line.site];
    if (first.is_steady()) continue;
    if (line.accesses < 4 && first.executions >= 4 && ++passing_lines > 16) continue;
    const bool writes = line.writer != BurstLine::no_writer;
    const BurstSite& site = writes ? sample.sites[line.writer] : first;
    const std::uint64_t address =
        writes ? line.address - (line.address % line_bytes) + line.written_offset : line.address;
    // The bytes that are written may lie in the block next door.
    const auto owner = processes.owner_of(process, address, record.frame.stack_pointer);
    if (!owner) continue;
    stack.front() = process.space.locate(site.ip);
    sharing_.add(
        {.line = line_id_of(process.id, process.space, address),
         .thread = record.thread,
         .cpu = record.cpu,
         .time_seconds = static_cast<double>(record.time_ticks) / ticks_per_nanosecond_ / 1e9,
         .place = owner->place,
         .address = address,
         .bytes = site.access_bytes,
         .writes = writes},
        stack);
  }
}

void Estimator::keep(KeptSample sample) {
  if (kept_.size() < most_kept_samples) {
    kept_.push_back(std::move(sample));
  } else if (const std::uint64_t at = random_() % samples_; at < kept_.size()) {
    kept_[at] = std::move(sample);
  }
}

double Estimator::sampled_seconds() const {
  return static_cast<double>(periods_) * sample_period_nanoseconds / 1e9;
}

}  // namespace bytelane::profile
