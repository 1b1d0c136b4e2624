#include "sources/core/stat_plan.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "events/topdown.hpp"
#include "sources/core/usage_events.hpp"

namespace bytelane {
namespace {

struct KnownRatio {
  std::string_view name;
  std::string_view numerator;
  std::string_view denominator;
  bool is_share;
};

constexpr auto known_ratios = std::to_array<KnownRatio>({
    {"ipc", "instructions", "cycles", false},
    {"miss_rate", "branch-misses", "branches", true},
    {"miss_rate", "cache-misses", "cache-references", true},
    {"miss_rate", "L1-dcache-load-misses", "L1-dcache-loads", true},
    {"miss_rate", "LLC-load-misses", "LLC-loads", true},
    {"miss_rate", "dTLB-load-misses", "dTLB-loads", true},
});

// False if `name` is not one of the events of usage_events.hpp.
bool add_usage_row(Plan& plan, const CoreRequest& request, std::string_view name,
                   const char* level = "") {
  auto row = request.offers_usage ? usage_row(name, request.target.scope, request.has_command)
                                  : std::nullopt;
  if (!row) return false;
  row->level = level;
  plan.has_rows_without_counters = plan.has_rows_without_counters || !row->unavailable;
  events_of(plan).push_back(std::move(*row));
  return true;
}

// Only the members of a group that the user wrote must be scheduled together.
void add_asked_group(Plan& plan, const Resolver& resolver, const CoreRequest& request,
                     const EventGroup& group) {
  std::vector<ResolvedEvent> events;
  for (const EventSpec& spec : group) {
    if (add_usage_row(plan, request, spec.name)) continue;
    for (const EventSpec& match : resolver.matches_of(spec)) {
      events.push_back(resolver.resolve(match));
      if (group.size() == 1)
        add_event_group(plan, resolver.machine(), request.target, std::exchange(events, {}));
    }
  }
  add_event_group(plan, resolver.machine(), request.target, events);
}

void add_details(Plan& plan, const Resolver& resolver, const CoreRequest& request,
                 bool has_levels) {
  static constexpr std::array by_detail{
      "L1-dcache-loads L1-dcache-load-misses LLC-loads LLC-load-misses",
      "L1-icache-loads L1-icache-load-misses dTLB-loads dTLB-load-misses iTLB-loads "
      "iTLB-load-misses",
      "L1-dcache-prefetches L1-dcache-prefetch-misses"};
  for (const char* names : std::span(by_detail).first(
           std::min<std::size_t>(by_detail.size(), static_cast<std::size_t>(request.detail)))) {
    for (const auto name : words(names)) {
      if (std::ranges::count(events_of(plan), name, &EventRowPlan::name) > 0) continue;
      add_event_group(plan, resolver.machine(), request.target,
                      {resolver.resolve(std::string(name))}, has_levels ? "Details" : "");
    }
  }
}

void add_levels(Plan& plan, const Resolver& resolver, const CoreRequest& request) {
  const Target& target = request.target;
  const Machine& machine = resolver.machine();
  // On whole CPUs the task clock would pass idle time off as work.
  const bool whole_cpus = target.scope == Scope::cpus || target.scope == Scope::machine;
  for (const char* name : {whole_cpus ? "cpu-clock" : "task-clock", "context-switches",
                           "cpu-migrations", "page-faults"}) {
    add_event_group(plan, machine, target, {resolver.resolve(name)}, "Time and faults");
  }
  if (request.has_command && target.scope == Scope::command) {
    for (const auto name : {peak_memory_event, huge_share_event})
      add_usage_row(plan, request, name, "Memory");
  }
  // A pair is one group, so that its quotient is sound under multiplexing.
  const auto add_pair = [&](const char* level, ResolvedEvent below, ResolvedEvent above,
                            const char* ratio) {
    add_event_group(plan, machine, target, {std::move(below), std::move(above)}, level);
    plan.of<CorePlan>().ratios.push_back({ratio, events_of(plan).size() - 1,
                                          events_of(plan).size() - 2,
                                          std::string_view(ratio) != "ipc"});
  };
  add_pair("Core", resolver.resolve("cycles"), resolver.resolve("instructions"), "ipc");
  add_pair("L1 data cache", resolver.resolve("L1-dcache-loads"),
           resolver.resolve("L1-dcache-load-misses"), "miss_rate");
  add_pair("L2 cache", resolver.resolve_role("l2_requests", "L2 requests"),
           resolver.resolve_role("l2_misses", "L2 misses"), "miss_rate");
  add_pair("Last-level cache", resolver.resolve_role("llc_references", "LLC references"),
           resolver.resolve_role("llc_misses", "LLC misses"), "miss_rate");
}

}  // namespace

void add_known_ratios(Plan& plan) {
  using Key = std::pair<std::string, std::string>;  // the main name; the modifiers and the cgroup
  std::vector<Key> keys;
  std::map<Key, std::size_t> first_rows;
  for (const EventRowPlan& row : events_of(plan)) {
    const std::size_t colon = std::min(row.name.find(':'), row.name.size());
    keys.emplace_back(find_generic_event(row.name.substr(0, colon)).value_or(GenericEvent{}).name,
                      row.name.substr(colon) + ' ' + row.cgroup);
    first_rows.try_emplace(keys.back(), keys.size() - 1);
  }
  for (const auto& ratio : known_ratios) {
    for (std::size_t above = 0; above < keys.size(); ++above) {
      if (keys[above].first != ratio.numerator) continue;
      const auto below = first_rows.find({std::string(ratio.denominator), keys[above].second});
      if (below != first_rows.end()) {
        plan.of<CorePlan>().ratios.push_back(
            {std::string(ratio.name), above, below->second, ratio.is_share});
      }
    }
  }
}

void share_software_groups(Plan& plan) {
  constexpr int software_group = -1;
  std::map<std::pair<int, int>, int> numbers;
  for (auto& counter : plan.counters) {
    const int old = counter.code.type == PERF_TYPE_SOFTWARE ? software_group : counter.group;
    counter.group =
        numbers.try_emplace({old, counter.cpu}, static_cast<int>(numbers.size())).first->second;
  }
  plan.groups = static_cast<int>(numbers.size());
}

void add_stat_rows(Plan& plan, const Resolver& resolver, const CoreRequest& request) {
  const Target& target = request.target;
  const Machine& machine = resolver.machine();
  for (const int cpu : target.cpus) {
    if (std::ranges::binary_search(machine.online_cpus(), cpu)) continue;
    throw bad_input("CPU {} is not online: this machine has {}", cpu,
                    format_number_list(machine.online_cpus()));
  }
  const bool has_levels = request.groups.empty() && request.with_levels;
  if (has_levels) add_levels(plan, resolver, request);
  for (const EventGroup& group : request.groups) add_asked_group(plan, resolver, request, group);
  add_details(plan, resolver, request, has_levels);
  if (!has_levels || request.detail > 0) add_known_ratios(plan);
  arrange_groups(plan, machine, target);
}

void arrange_groups(Plan& plan, const Machine& machine, const Target& target) {
  group_topdown_events(plan, machine);
  if (target.scope != Scope::cgroup) share_software_groups(plan);
}

Plan plan_stat(const Resolver& resolver, const Target& target,
               const std::vector<EventGroup>& groups) {
  Plan plan;
  add_stat_rows(plan, resolver, {target, groups});
  return plan;
}

}  // namespace bytelane
