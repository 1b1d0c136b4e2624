#include "api/region_tree.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "bytelane/detail/thread_token.hpp"

namespace bytelane::detail {
namespace {

double overhead_in(const RegionTotals& totals, const OwnCost& cost) {
  return (static_cast<double>(totals.calls + totals.nested_first_runs) * cost.inside) +
         (static_cast<double>(totals.nested_calls) * cost.nested);
}

std::optional<double> rate_of(std::uint64_t bytes, const std::optional<double>& seconds) {
  return bytes > 0 && seconds && *seconds > 0 ? std::optional(static_cast<double>(bytes) / *seconds)
                                              : std::nullopt;
}

// Also none where the measuring took longer than the work, since the rest would be mostly error.
std::optional<double> net_seconds(const RegionNode& node, const RegionTotals& totals) {
  const double gross = static_cast<double>(totals.wall_ns) / 1e9;
  const double overhead = overhead_in(totals, node.thread->own_costs.back().value_or(OwnCost{}));
  if (node.was_misused || totals.calls == 0 || gross < 2 * overhead) return std::nullopt;
  return gross - overhead;
}

void add_per_item(std::vector<RegionCount>& counts, std::uint64_t items) {
  for (auto& count : counts) {
    if (count.value && !count.partial && items > 0)
      count.per_item = *count.value / static_cast<double>(items);
  }
}

struct Stint {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  double seconds = 0;
};

// We know each thread's first start, last end and total time in the region, but not whether the
// threads overlapped or took turns. So there is a wall time only if both cases nearly agree.
std::optional<double> wall_seconds(const std::vector<Stint>& stints) {
  struct Edge {
    double density;  // seconds in the region, for each nanosecond of the stretch
    bool begins;
  };
  std::map<std::uint64_t, std::vector<Edge>> edges;
  for (const Stint& stint : stints) {
    if (stint.end_ns <= stint.start_ns) continue;
    const double density = stint.seconds / static_cast<double>(stint.end_ns - stint.start_ns);
    edges[stint.start_ns].push_back({density, true});
    edges[stint.end_ns].push_back({density, false});
  }
  double if_together = 0;
  double if_in_turns = 0;
  double density_sum = 0;
  std::multiset<double> densities{0};
  std::uint64_t last_ns = 0;
  for (const auto& [time_ns, changes] : edges) {
    const auto span_ns = static_cast<double>(time_ns - std::exchange(last_ns, time_ns));
    if_together += *densities.rbegin() * span_ns;
    if (densities.size() > 1) if_in_turns += std::min(density_sum, 1e-9) * span_ns;
    for (const auto& [density, begins] : changes) {
      density_sum += begins ? density : -density;
      if (begins) {
        densities.insert(density);
      } else {
        densities.erase(densities.find(density));
      }
    }
  }
  return if_in_turns <= 1.1 * if_together ? std::optional(if_together) : std::nullopt;
}

// One region on one thread.
std::vector<RegionCount> net_counts(const RegionNode& node, const RegionTotals& totals) {
  std::vector<RegionCount> counts;
  for (auto& gross : counts_of(node.thread->plan, totals.counters, CountScope::thread)) {
    const auto& cost = node.thread->own_costs.at(counts.size());
    RegionCount& count = counts.emplace_back(RegionCount{std::move(gross)});
    if (node.was_misused) {
      withhold(count, {"the region ended on another thread, or out of order"});
    } else if (totals.calls == 0) {
      withhold(count, {"the region has not ended yet"});
    }
    if (!count.value || !cost || count.scope == CountScope::sockets) continue;
    const double overhead = std::min(*count.value, overhead_in(totals, *cost));
    count.overhead = overhead;
    *count.value -= overhead;
  }
  return counts;
}

void add_thread(RegionCount& sum, const RegionCount& part) {
  if (sum.scope == CountScope::sockets && (sum.value || part.value)) {
    withhold(sum, {"several threads ran the region, and each saw the whole sockets' count",
                   "put one region around all of their work"});
    return;
  }
  if (sum.reason.empty()) std::tie(sum.reason, sum.fix) = std::tie(part.reason, part.fix);
  if (part.value) sum.value = sum.value.value_or(0) + *part.value;
  if (part.overhead) sum.overhead = sum.overhead.value_or(0) + *part.overhead;
  if (part.running_fraction) {
    sum.running_fraction = std::min(sum.running_fraction.value_or(1), *part.running_fraction);
  }
  sum.scaled = sum.scaled || part.scaled;
  sum.partial = sum.value && !sum.reason.empty();
}

// The nodes of several threads that have one path.
using SameRegion = std::vector<const RegionNode*>;

RegionResult merged_result(const SameRegion& nodes) {
  RegionResult result{.name = nodes.front()->name, .path = nodes.front()->name};
  for (const auto* above = nodes.front()->parent; above->parent != nullptr; above = above->parent) {
    result.path.insert(0, above->name + "/");
    ++result.depth;
  }
  std::vector<Stint> stints;
  for (const RegionNode* node : nodes) {
    const RegionTotals totals = node->totals();
    auto counts = net_counts(*node, totals);
    const bool has_ended = totals.calls > 0 || node->was_misused;
    if (has_ended) {
      const auto seconds = net_seconds(*node, totals);
      result.each_thread.push_back({node->thread->id, totals.calls, totals.items, totals.bytes,
                                    seconds, rate_of(totals.bytes, seconds), counts});
      add_per_item(result.each_thread.back().counts, totals.items);
      if (seconds) stints.push_back({totals.first_start_ns, totals.last_end_ns, *seconds});
    }
    if (result.threads == 0) {
      result.counts = std::move(counts);
    } else if (has_ended) {
      for (std::size_t at = 0; at < counts.size(); ++at) add_thread(result.counts[at], counts[at]);
    }
    result.threads += has_ended ? 1 : 0;
    result.calls += totals.calls;
    result.items += totals.items;
    result.bytes += totals.bytes;
  }
  add_per_item(result.counts, result.items);
  if (!stints.empty() && stints.size() == result.threads) result.seconds = wall_seconds(stints);
  result.bytes_per_second = rate_of(result.bytes, result.seconds);
  return result;
}

// In the order of their first runs.
std::vector<SameRegion> children_of(const SameRegion& nodes) {
  std::vector<SameRegion> children;
  for (const RegionNode* node : nodes) {
    const std::scoped_lock lock(node->thread->mutex);
    for (const auto& child : node->children) {
      const auto same = std::ranges::find_if(
          children, [&](const SameRegion& other) { return other.front()->name == child->name; });
      (same == children.end() ? children.emplace_back() : *same).push_back(child.get());
    }
  }
  return children;
}

}  // namespace

RegionNode::RegionNode(std::string_view its_name, RegionNode* its_parent, ThreadRegions& its_thread)
    : name(its_name),
      parent(its_parent),
      thread(&its_thread),
      at_start(its_thread.plan.counters.size()),
      counters(at_start.size()) {}

RegionTotals RegionNode::totals() const {
  RegionTotals copy{.counters = std::vector<Total>(counters.size())};
  for (;; std::this_thread::yield()) {
    const std::uint32_t before = version.load(std::memory_order_acquire);
    copy.calls = calls.get();
    copy.nested_calls = nested_calls.get();
    copy.nested_first_runs = nested_first_runs.get();
    copy.items = items.get();
    copy.bytes = bytes.get();
    copy.wall_ns = wall_ns.get();
    copy.first_start_ns = first_start_ns.get();
    copy.last_end_ns = last_end_ns.get();
    std::ranges::transform(counters, copy.counters.begin(), [](const SharedTotal& total) {
      return Total{{total.count.get(), total.enabled_ns.get(), total.running_ns.get()},
                   total.fault};
    });
    std::atomic_thread_fence(std::memory_order_acquire);
    if (before % 2 == 0 && version.load(std::memory_order_relaxed) == before) return copy;
  }
}

ThreadRegions::ThreadRegions(Kernel& its_kernel, std::unique_ptr<CounterReader> its_reader)
    : kernel(&its_kernel),
      id(static_cast<int>(syscall(SYS_gettid))),
      owner(claim_thread_token()),
      plan(its_reader->plan()),
      reader(std::move(its_reader)),
      latest(plan.counters.size()),
      root("", nullptr, *this) {}

RegionReport merge_threads(const std::vector<std::shared_ptr<ThreadRegions>>& threads) {
  RegionReport report;
  SameRegion roots;
  for (const auto& thread : threads) {
    const ReadPath path = thread->read_path;
    report.read_path = roots.empty() || path == report.read_path ? path : ReadPath::mixed;
    roots.push_back(&thread->root);
    add_notes(report.notes, thread->plan);
  }
  std::vector<SameRegion> pending{roots};
  while (!pending.empty()) {
    const SameRegion nodes = std::move(pending.back());
    pending.pop_back();
    if (nodes != roots) report.regions.push_back(merged_result(nodes));
    const auto children = children_of(nodes);
    pending.insert(pending.end(), children.rbegin(), children.rend());
  }
  return report;
}

}  // namespace bytelane::detail
