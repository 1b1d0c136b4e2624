#include "events/generic_events.hpp"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace bytelane {
namespace {

struct Entry {
  std::string_view names;  // the main one first
  std::uint32_t type;
  std::uint64_t config;
  std::string_view description;
  std::string_view arm_alias;
};

constexpr std::uint32_t software = PERF_TYPE_SOFTWARE;
constexpr std::uint32_t hardware = PERF_TYPE_HARDWARE;

constexpr auto entries = std::to_array<Entry>({
    {"task-clock", software, PERF_COUNT_SW_TASK_CLOCK, "Time spent on a CPU"},
    {"cpu-clock", software, PERF_COUNT_SW_CPU_CLOCK, "Time by each CPU's own timer"},
    {"page-faults faults", software, PERF_COUNT_SW_PAGE_FAULTS, "Page faults"},
    {"minor-faults", software, PERF_COUNT_SW_PAGE_FAULTS_MIN, "Page faults served from memory"},
    {"major-faults", software, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "Page faults that waited for I/O"},
    {"context-switches cs", software, PERF_COUNT_SW_CONTEXT_SWITCHES, "Switches between threads"},
    {"cpu-migrations migrations", software, PERF_COUNT_SW_CPU_MIGRATIONS, "Moves to another CPU"},
    {"cgroup-switches", software, PERF_COUNT_SW_CGROUP_SWITCHES, "Switches to another cgroup"},
    {"alignment-faults", software, PERF_COUNT_SW_ALIGNMENT_FAULTS,
     "Misaligned accesses that the kernel had to finish"},
    {"emulation-faults", software, PERF_COUNT_SW_EMULATION_FAULTS,
     "Instructions that the kernel had to emulate"},
    {"cycles cpu-cycles", hardware, PERF_COUNT_HW_CPU_CYCLES, "Core clock cycles", "cpu_cycles"},
    {"instructions", hardware, PERF_COUNT_HW_INSTRUCTIONS, "Instructions completed",
     "inst_retired"},
    {"cache-references", hardware, PERF_COUNT_HW_CACHE_REFERENCES,
     "Cache accesses: last level on Intel, L2 on AMD Zen, L1 data on Arm", "l1d_cache"},
    {"cache-misses", hardware, PERF_COUNT_HW_CACHE_MISSES,
     "Cache misses: last level on Intel, L2 on AMD Zen, L1 data on Arm", "l1d_cache_refill"},
    {"branches branch-instructions", hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
     "Branches completed", "br_retired"},
    {"branch-misses", hardware, PERF_COUNT_HW_BRANCH_MISSES, "Branches predicted wrongly",
     "br_mis_pred"},
    {"bus-cycles", hardware, PERF_COUNT_HW_BUS_CYCLES, "Cycles of the bus clock", "bus_cycles"},
    {"stalled-cycles-frontend idle-cycles-frontend", hardware,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "Cycles spent waiting for instructions",
     "stall_frontend"},
    {"stalled-cycles-backend idle-cycles-backend", hardware, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     "Cycles spent waiting for data or an execution unit", "stall_backend"},
    {"ref-cycles", hardware, PERF_COUNT_HW_REF_CPU_CYCLES, "Cycles at the nominal frequency"},
});

struct Cache {
  std::string_view names;
  std::string_view description;
  std::string_view arm_accesses;
  std::string_view arm_misses;
};

// In the order of perf_hw_cache_id. perf also takes "L2" for the last level, which would mislead.
constexpr auto caches = std::to_array<Cache>({
    {"L1-dcache l1-d l1d L1-data", "the L1 data cache", "l1d_cache", "l1d_cache_refill"},
    {"L1-icache l1-i l1i L1-instruction", "the L1 instruction cache", "l1i_cache",
     "l1i_cache_refill"},
    {"LLC", "the last-level cache", "ll_cache_rd", "ll_cache_miss_rd"},
    {"dTLB d-tlb Data-TLB", "the data TLB", "l1d_tlb", "l1d_tlb_refill"},
    {"iTLB i-tlb Instruction-TLB", "the instruction TLB", "l1i_tlb", "l1i_tlb_refill"},
    {"branch bpu btb bpc", "the branch predictor", "br_pred", "br_mis_pred"},
    {"node", "the local NUMA node"},
});

// In the order of perf_hw_cache_op_id: singular, plural, others.
constexpr auto operations = std::to_array<std::string_view>(
    {"load loads read", "store stores write", "prefetch prefetches speculative-read"});

GenericEvent event_of(const Entry& entry) {
  return {std::string(words(entry.names).front()), entry.type, entry.config,
          std::string(entry.description), std::string(entry.arm_alias)};
}

GenericEvent cache_event(std::size_t cache_id, std::size_t operation_id, bool misses) {
  const Cache& cache = caches.at(cache_id);
  const auto operation = words(operations.at(operation_id));
  const auto arm_alias = misses ? cache.arm_misses : cache.arm_accesses;
  return {.name = fmt::format("{}-{}{}", words(cache.names).front(), operation[misses ? 0 : 1],
                              misses ? "-misses" : ""),
          .type = PERF_TYPE_HW_CACHE,
          .config = cache_id | (operation_id << 8U) | (misses ? 1U << 16U : 0U),
          .description = fmt::format("The {} that {} {}", operation[1], misses ? "miss" : "reach",
                                     cache.description),
          .arm_alias = std::string(operation_id == 0 ? arm_alias : "")};
}

// Removes one of `names` and its dash from the front of `text`, which ends in a dash.
bool take(std::string_view& text, std::string_view names) {
  for (const auto name : words(names)) {
    if (text.starts_with(lower_case(name) + "-")) {
      text.remove_prefix(name.size() + 1);
      return true;
    }
  }
  return false;
}

std::optional<GenericEvent> find_cache_event(std::string_view name) {
  const std::string dashed = lower_case(name) + "-";
  for (std::size_t cache = 0; cache < caches.size(); ++cache) {
    std::string_view rest = dashed;
    if (!take(rest, caches.at(cache).names) || rest.empty()) continue;
    std::size_t operation = 0;
    while (operation < operations.size() && !take(rest, operations.at(operation))) ++operation;
    const bool misses = take(rest, "misses miss");
    if (!misses) take(rest, "refs reference ops access");
    if (rest.empty()) return cache_event(cache, operation % operations.size(), misses);
  }
  return std::nullopt;
}

}  // namespace

std::vector<GenericEvent> generic_events() {
  std::vector<GenericEvent> events(entries.size());
  std::ranges::transform(entries, events.begin(), event_of);
  for (std::size_t cache = 0; cache < caches.size(); ++cache) {
    for (std::size_t operation = 0; operation < operations.size(); ++operation) {
      events.push_back(cache_event(cache, operation, false));
      events.push_back(cache_event(cache, operation, true));
    }
  }
  return events;
}

std::optional<GenericEvent> find_generic_event(std::string_view name) {
  for (const auto& entry : entries) {
    for (const auto spelling : words(entry.names)) {
      if (equal_ignoring_case(spelling, name)) return event_of(entry);
    }
  }
  return find_cache_event(name);
}

bool is_clock(const EventCode& code) {
  return code.type == software &&
         (code.config == PERF_COUNT_SW_TASK_CLOCK || code.config == PERF_COUNT_SW_CPU_CLOCK);
}

bool happens_only_in_kernel(const EventCode& code) {
  return code.type == PERF_TYPE_TRACEPOINT ||
         (code.type == software && (code.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                    code.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                    code.config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

}  // namespace bytelane
