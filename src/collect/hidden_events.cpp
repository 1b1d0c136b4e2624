#include "collect/hidden_events.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "events/resolver.hpp"
#include "events/tables.hpp"
#include "system/line_flush.hpp"

namespace bytelane {
namespace {

enum class Visibility : std::uint8_t { counts, hidden, unknown };

// A few reads that go all the way to DRAM move each of these.
constexpr std::array moved_by_dram_reads{
    "cycles",       "ref-cycles",      "instructions",          "branches",  "cache-references",
    "cache-misses", "L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses"};

void read_some_lines_from_dram() {
  constexpr std::size_t step_bytes = 320;  // five lines, so that none is fetched with another
  std::array<char, 32 * step_bytes> memory{};
  const volatile char* bytes = memory.data();
  for (std::size_t at = 0; at < memory.size(); at += step_bytes) flush_line(&memory.at(at));
  wait_for_memory();
  for (std::size_t at = 0; at < memory.size(); at += step_bytes) {
    [[maybe_unused]] const char byte = bytes[at];
  }
}

// An event that counts is done after the first round, which takes some microseconds.
Visibility try_under_load(Kernel& kernel, EventCode code) {
  constexpr int most_rounds = 32;
  constexpr std::chrono::milliseconds longest(2);
  code.exclude = {.kernel = true, .hypervisor = true};
  const KernelDescriptor event(kernel, kernel.perf_open({.code = code, .thread = 0}));
  if (event.error() != 0 || !kernel.perf_enable(event.number())) return Visibility::unknown;
  std::array<std::uint64_t, 3> words{};
  const auto& [count, enabled_ns, running_ns] = words;
  const Nanoseconds end = kernel.now() + longest;
  int round = 0;
  do {
    read_some_lines_from_dram();
    if (!kernel.perf_read(event.number(), words)) return Visibility::unknown;
    if (count > 0) return Visibility::counts;
  } while (++round < most_rounds && kernel.now() < end);
  // One that waited for a counter, or for its kind of core, may have missed the load.
  return running_ns > 0 && running_ns == enabled_ns ? Visibility::hidden : Visibility::unknown;
}

bool has_role(const Machine& machine, const Counter& counter) {
  const CoreTable* table = core_table_for(machine.cpu(), counter.pmu);
  return table != nullptr && counter.code.type >= PERF_TYPE_RAW &&
         std::ranges::any_of(table->events, [&](const TableEvent& event) {
           return !event.role.empty() && event.config == counter.code.config;
         });
}

bool is_moved_by_dram_reads(const Machine& machine, const Counter& counter) {
  const Resolver resolver(machine);
  const auto is_this_event = [&](const char* name) {
    return std::ranges::any_of(resolver.resolve(name).bindings, [&](const Binding& binding) {
      return binding.code.type == counter.code.type && binding.code.config == counter.code.config;
    });
  };
  return std::ranges::any_of(moved_by_dram_reads, is_this_event) || has_role(machine, counter);
}

// The estimate of DRAM reads is demand misses (the first term) plus prefetches. Only the misses can
// be triggered reliably, so if they are hidden, the whole estimate is refused.
void refuse_hidden_estimate(Kernel& kernel, Plan& plan, const std::set<std::string>& core_pmus) {
  const auto& reads = plan.terms_of_estimate;
  if (reads.empty()) return;
  const Counter& first = plan.counters[reads.front()];
  if (!core_pmus.contains(first.pmu) || try_under_load(kernel, first.code) != Visibility::hidden) {
    return;
  }
  for (const std::size_t index : reads) plan.counters[index].refused = hidden_by_hypervisor();
}

std::set<std::string> guest_core_pmus(const Machine& machine, const Plan& plan) {
  const auto is_software = [](const Counter& counter) {
    return counter.code.type == PERF_TYPE_SOFTWARE;
  };
  if (std::ranges::all_of(plan.counters, is_software) || !machine.cpu().under_hypervisor) return {};
  std::set<std::string> names;
  for (const Pmu& pmu : machine.core_pmus()) names.insert(pmu.name);
  return names;
}

}  // namespace

void refuse_hidden_events(Kernel& kernel, const Machine& machine, Plan& plan) {
  const auto core_pmus = guest_core_pmus(machine, plan);
  if (core_pmus.empty()) return;
  if (can_flush_cache) refuse_hidden_estimate(kernel, plan, core_pmus);
  std::map<std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>, Visibility> tried;
  for (Counter& counter : plan.counters) {
    if (counter.refused || !core_pmus.contains(counter.pmu)) continue;
    const EventCode& code = counter.code;
    const auto [entry, is_new] = tried.try_emplace({code.type, code.config, code.config1});
    Visibility& visibility = entry->second;
    if (is_new) {
      visibility = can_flush_cache ? try_under_load(kernel, code) : Visibility::unknown;
      if (visibility == Visibility::hidden && !is_moved_by_dram_reads(machine, counter)) {
        visibility = Visibility::unknown;
      }
    }
    if (visibility == Visibility::hidden) counter.refused = hidden_by_hypervisor();
    counter.may_be_hidden = visibility == Visibility::unknown;
  }
}

}  // namespace bytelane
