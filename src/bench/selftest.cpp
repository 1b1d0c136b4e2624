#include "bench/selftest.hpp"

#include <array>
#include <limits>

#include "base/statistics.hpp"
#include "bench/cache_flush.hpp"
#include "bench/net_count.hpp"
#include "bench/pointer_chain.hpp"
#include "events/controller_table.hpp"
#include "events/dram_plan.hpp"
#include "events/target.hpp"
#include "system/affinity.hpp"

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
  check.verdict = judge(check.count, check.expected);
  return check;
}

class Selftest {
 public:
  Selftest(Kernel& kernel, const Machine& machine, int cpu, const SelftestOptions& options)
      : kernel_(&kernel),
        resolver_(machine),
        cpu_(cpu),
        reads_(static_cast<std::size_t>(options.reads)),
        chain_(reads_, static_cast<std::size_t>(options.stride_bytes)) {}

  Check page_faults() {
    std::optional<Mapping> memory;
    const Load load{[&] { memory.emplace(fresh_pages * page_bytes(), PageSize::small); },
                    [&] { touch(memory->data(), fresh_pages, page_bytes()); }};
    return count_event({.name = "page_faults", .title = "Page faults", .expected = fresh_pages},
                       resolver_.resolve("page-faults"), load);
  }

  std::vector<Check> cache_levels() {
    const auto level = [&](const char* name, const char* title, const ResolvedEvent& event) {
      return count_event(read_check(name, title), event, dram_reads());
    };
    return {level("l1d_reads", "L1D reads", resolver_.resolve("L1-dcache-loads")),
            level("l2_requests", "L2 requests", resolver_.resolve_role("l2_demand_reads", "")),
            level("llc_references", "LLC references", resolver_.resolve_role("llc_references", "")),
            level("llc_misses", "LLC misses", resolver_.resolve_role("llc_misses", ""))};
  }

  Check channels() { return count_dram(read_check("dram_channels", "DRAM channels"), {{}}); }

  // As many ranks at a time as fit the counters, so that nothing is multiplexed.
  Check ranks() {
    std::vector<DramRequest> batches{{.detail = DramDetail::rank}};
    if (const auto* table = controller_table_for(machine().cpu());
        table != nullptr && table->ranks) {
      for (int rank = 0; rank < table->ranks->count; ++rank) {
        if (std::ssize(batches.back().ranks) == table->counters / 2) {
          batches.push_back({.detail = DramDetail::rank});
        }
        batches.back().ranks.push_back(rank);
      }
    }
    return count_dram(read_check("dram_ranks", "DRAM ranks"), batches);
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

  Load dram_reads() {
    return {[this] { chain_.flush(); }, [this] { chain_.follow(reads_); }};
  }

  [[nodiscard]] Check read_check(const char* name, const char* title) const {
    Check check{.name = name, .title = title, .expected = static_cast<double>(reads_)};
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
    return concluded(std::move(check), series_of(trials, trials.plan.events.front().counters));
  }

  Check count_dram(Check check, const std::vector<DramRequest>& batches) {
    check.scope = Scope::machine;
    if (check.count.missing) return check;
    Series total;
    std::optional<Reason> left_out;
    for (const auto& request : batches) {
      Plan plan;
      add_dram_rows(plan, machine(), request);
      if (!plan.dram_source.in_bytes) {
        check.count.missing = {"the size of this controller's transactions is unknown"};
        return check;
      }
      const Trials trials = run_trials(*kernel_, machine(), std::move(plan), dram_reads());
      if (trials.loaded.empty()) {
        return concluded(std::move(check), series_of(trials, trials.plan.dram.front().traffic()));
      }
      for (const auto& row : trials.plan.dram) {
        const bool is_leaf = request.detail == DramDetail::rank ? row.place.rank.has_value()
                                                                : row.place.channel.has_value();
        if (!is_leaf) continue;
        const Series part = series_of(trials, row.reads.empty() ? row.unsplit : row.reads);
        check.parts.push_back({row.place, summarise(part)});
        if (part.missing) {
          left_out = part.missing;
        } else {
          total.add(part);
        }
      }
    }
    std::ranges::sort(check.parts, {}, [](const CheckPart& part) {
      return std::tie(part.place.socket, part.place.channel, part.place.rank);
    });
    // Boxes without a channel often misbehave. If the others saw every read, none was missed;
    // if they did not, nothing can be said.
    if (judge(summarise(total), check.expected) != Verdict::pass) total.missing = left_out;
    return concluded(std::move(check), total);
  }

  Kernel* kernel_;
  Resolver resolver_;
  int cpu_;
  std::size_t reads_;
  PointerChain chain_;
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
  SelftestResult result{.cpu = options.cpu.value_or(allowed_cpus().back()),
                        .reads = options.reads,
                        .stride_bytes = options.stride_bytes};
  const CpuPin pin(result.cpu);
  Selftest selftest(kernel, machine, result.cpu, options);
  result.checks.push_back(selftest.page_faults());
  for (auto& check : selftest.cache_levels()) result.checks.push_back(std::move(check));
  result.checks.push_back(selftest.channels());
  result.checks.push_back(selftest.ranks());
  if (can_flush_cache) {
    const auto times = selftest.seconds_per_read();
    result.seconds_per_read = median(times);
    result.seconds_per_read_spread = spread(times);
  }
  return result;
}

}  // namespace bytelane
