#include "bench/selftest.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "base/statistics.hpp"
#include "bench/net_count.hpp"
#include "bench/pointer_chain.hpp"
#include "events/controllers.hpp"
#include "sources/core/target.hpp"
#include "sources/dram/dram_plan.hpp"
#include "system/affinity.hpp"
#include "system/line_flush.hpp"
#include "system/topology.hpp"

namespace bytelane {
namespace {

constexpr std::size_t fresh_pages = 4096;

// A sanitizer's shadow memory would fault too.
__attribute__((no_sanitize("address"))) void touch(volatile std::byte* memory, std::size_t pages,
                                                   std::size_t page_size) {
  for (std::size_t page = 0; page < pages; ++page) memory[page * page_size] = std::byte{1};
}

Check concluded(Check check, const Series& series) {
  check.count = summarise(series);
  check.verdict = judge(check.count, check.expected, check.band);
  return check;
}

// What each level may count for one read. A prefetcher may bring the second line of a pair: events
// for demand misses then leave that read out, and events that include prefetches add the wasted
// ones. Only Intel's L1 event counts retired loads alone.
struct Bands {
  Band l1d;
  Band l2;
  Band llc_references;
  Band llc_misses;
  Band dram;
};

Bands bands_for(const CpuIdentity& cpu, bool reads_both_lines) {
  const Band l1d{1, cpu.vendor == intel_vendor ? 1.0 : 2.0};
  if (reads_both_lines) return {l1d, {0.5, 2}, {0.5, 2}, {0.5, 1.5}, {1, 1}};
  return {l1d, {1, 2}, {1, 2}, {1, 2}, {1, 2}};  // each line's neighbour may be fetched in vain
}

// Some of a plan's DRAM rows, whose reads can all be counted at once.
struct DramTurn {
  Plan plan;  // with every other counter left out
  std::vector<DramRowPlan> rows;
};

// Those of reads and writes together, where the controller does not tell them apart.
const std::vector<std::size_t>& read_counters(const DramRowPlan& row) {
  return row.reads.empty() ? row.unsplit : row.reads;
}

// Splits the ranks, or where there are none the channels, so that no PMU is asked for more than its
// counters and nothing is multiplexed.
std::vector<DramTurn> dram_turns(const Plan& plan, std::size_t counters_per_pmu) {
  Plan none_counted = plan;
  for (Counter& counter : none_counted.counters) counter.refused.emplace();
  const bool has_ranks = std::ranges::any_of(
      dram_of(plan).rows, [](const DramRowPlan& row) { return row.place.rank.has_value(); });

  std::vector<DramTurn> turns;
  std::map<std::pair<std::string, int>, std::size_t> rows_by_pmu;
  for (const DramRowPlan& row : dram_of(plan).rows) {
    if (has_ranks ? !row.place.rank : !row.place.channel) continue;
    const auto& counters = read_counters(row);
    const Counter& first = plan.counters[counters.at(0)];
    const std::size_t rows_per_turn = std::max<std::size_t>(counters_per_pmu / counters.size(), 1);
    const std::size_t turn = rows_by_pmu[{first.pmu, first.cpu}]++ / rows_per_turn;
    if (turn == turns.size()) turns.push_back({.plan = none_counted});
    turns[turn].rows.push_back(row);
    for (const std::size_t index : counters) turns[turn].plan.counters[index].refused.reset();
  }
  return turns;
}

class Selftest {
 public:
  Selftest(Kernel& kernel, const Machine& machine, int cpu, const SelftestOptions& options)
      : kernel_(&kernel),
        resolver_(machine),
        cpu_(cpu),
        reads_(static_cast<std::size_t>(options.reads)),
        chain_(reads_, static_cast<std::size_t>(options.stride_bytes)),
        reads_both_lines_(options.stride_bytes == cache_line_bytes),
        bands_(bands_for(machine.cpu(), reads_both_lines_)) {}

  std::vector<Check> checks() {
    // Not done earlier: seconds_per_read() needs every read to miss the cache.
    if (reads_both_lines_) chain_.visit_in_pairs();
    const auto level = [&](const char* name, const char* title, const Band& band,
                           const ResolvedEvent& event) {
      return count_event(read_check(name, title, band), event, dram_reads());
    };
    const auto role = [&](const char* name) { return resolver_.resolve_role(name, ""); };
    return {
        page_faults(),
        level("l1d_reads", "L1D reads", bands_.l1d, resolver_.resolve("L1-dcache-loads")),
        level("l2_requests", "L2 requests", bands_.l2, role("l2_demand_reads")),
        level("llc_references", "LLC references", bands_.llc_references, role("llc_references")),
        level("llc_misses", "LLC misses", bands_.llc_misses, role("llc_misses")),
        count_dram(read_check("dram_channels", "DRAM channels", bands_.dram), DramDetail::channel),
        count_dram(read_check("dram_ranks", "DRAM ranks", bands_.dram), DramDetail::rank)};
  }

  std::vector<double> seconds_per_read() {
    std::vector<double> times;
    for (int trial = 0; trial < trial_count; ++trial) {
      chain_.flush();
      const Nanoseconds start = kernel_->now();
      chain_.follow(reads_);
      times.push_back(to_seconds(kernel_->now() - start) / static_cast<double>(reads_));
    }
    return times;
  }

 private:
  [[nodiscard]] const Machine& machine() const { return resolver_.machine(); }

  Check page_faults() {
    std::optional<Mapping> memory;
    const Load load{[&] { memory.emplace(fresh_pages * page_bytes(), PageSize::small); },
                    [&] { touch(memory->data(), fresh_pages, page_bytes()); }};
    return count_event({.name = "page_faults", .title = "Page faults", .expected = fresh_pages},
                       resolver_.resolve("page-faults"), load);
  }

  Load dram_reads() {
    return {[this] { chain_.flush(); }, [this] { chain_.follow(reads_); }};
  }

  [[nodiscard]] Check read_check(const char* name, const char* title, const Band& band) const {
    Check check{
        .name = name, .title = title, .expected = static_cast<double>(reads_), .band = band};
    if (!can_flush_cache) check.count.missing = {cannot_flush_reason};
    return check;
  }

  Check count_event(Check check, ResolvedEvent event, const Load& load) {
    check.event = event.label;
    if (check.count.missing) return check;
    for (auto& binding : event.bindings) binding.code.exclude = exclusions_of("u");
    Plan plan;
    add_event_group(plan, machine(), {.cpus = {cpu_}}, {event});
    const Trials trials = run_trials(*kernel_, machine(), std::move(plan), load);
    return concluded(std::move(check), series_of(trials, events_of(trials.plan).front().counters));
  }

  Check count_dram(Check check, DramDetail detail) {
    check.scope = Scope::machine;
    if (check.count.missing) return check;
    Plan plan;
    add_dram_rows(plan, machine(),
                  {.detail = detail, .sources = {DramSource::controllers}, .is_required = true});
    std::optional<Reason> left_out = first_unavailable_row(plan);
    const auto controllers = find_controllers(machine());
    if (!controllers || plan.counters.empty()) {
      check.count.missing = left_out;
      return check;
    }
    if (!dram_of(plan).source.in_bytes) {
      check.count.missing = {"the size of this controller's transactions is unknown"};
      return check;
    }
    Series total;
    for (auto& turn : dram_turns(plan, static_cast<std::size_t>(controllers->table->counters))) {
      const Trials trials = run_trials(*kernel_, machine(), std::move(turn.plan), dram_reads());
      for (const DramRowPlan& row : turn.rows) {
        const Series part = series_of(trials, read_counters(row));
        check.parts.push_back({row.place, summarise(part)});
        if (part.missing) {
          left_out = part.missing;
        } else {
          total.add(part);
        }
      }
    }
    const auto is_counted = [](const CheckPart& part) { return part.count.counted.has_value(); };
    if (std::ranges::none_of(check.parts, is_counted)) check.parts.clear();
    std::ranges::sort(check.parts, {}, [](const CheckPart& part) {
      return std::tie(part.place.socket, part.place.channel, part.place.rank);
    });
    // PMU instances without a channel often misbehave, and HBM is not counted. If the others saw
    // every read, none was missed; if they did not, nothing can be said.
    if (judge(summarise(total), check.expected, check.band) != Verdict::pass)
      total.missing = left_out;
    return concluded(std::move(check), total);
  }

  Kernel* kernel_;
  Resolver resolver_;
  int cpu_;
  std::size_t reads_;
  PointerChain chain_;
  bool reads_both_lines_;  // of each aligned 128 bytes
  Bands bands_;
};

void validate(const Machine& machine, const SelftestOptions& options) {
  if (options.reads == 0) throw bad_input("--reads must be at least 1");
  if (options.stride_bytes == 0 || options.stride_bytes % cache_line_bytes != 0) {
    throw bad_input("--stride must be a multiple of {} bytes, so that each read has its own line",
                    cache_line_bytes);
  }
  constexpr auto most = std::numeric_limits<std::uint64_t>::max();
  const bool overflows = options.reads > most / options.stride_bytes;
  require_memory(machine, overflows ? most : options.reads * options.stride_bytes,
                 "--reads times --stride");
}

}  // namespace

SelftestResult run_selftest(Kernel& kernel, const Machine& machine,
                            const SelftestOptions& options) {
  validate(machine, options);
  SelftestResult result{.cpu = options.cpu.value_or(fastest_kind(machine, allowed_cpus()).back()),
                        .reads = options.reads,
                        .stride_bytes = options.stride_bytes};
  const CpuPin pin(result.cpu);
  Selftest selftest(kernel, machine, result.cpu, options);
  if (can_flush_cache) {
    const auto times = selftest.seconds_per_read();
    result.seconds_per_read = median(times);
    result.seconds_per_read_spread = spread(times);
  }
  result.checks = selftest.checks();
  return result;
}

}  // namespace bytelane
