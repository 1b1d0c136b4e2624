#include "bytelane/regions.hpp"

#include <algorithm>

#include "api/region_tree.hpp"
#include "base/statistics.hpp"
#include "bytelane/detail/thread_token.hpp"
#include "sources/core/event_rows.hpp"
#include "sources/dram/saved_limits.hpp"

// NOLINTBEGIN(misc-no-recursion): a thread's first region runs empty ones, once it has joined.
namespace bytelane {
namespace detail {
namespace {

constexpr int calibration_runs = 31;

// The calling thread's part in each profile. Its counters close when the thread exits.
class JoinedProfiles {
 public:
  struct Entry {
    std::uint64_t profile;
    ThreadRegions* regions;  // for as long as the profile lives
    std::weak_ptr<ThreadRegions> lifetime;
  };

  JoinedProfiles() = default;
  JoinedProfiles(const JoinedProfiles&) = delete;
  JoinedProfiles& operator=(const JoinedProfiles&) = delete;
  ~JoinedProfiles() {
    have_ended = true;
    for (const auto& entry : entries) {
      if (const auto regions = entry.lifetime.lock()) regions->reader.reset();
    }
  }

  std::vector<Entry> entries;
  // Destructors of statics, and of other thread-locals, may still run regions.
  static inline constinit thread_local bool have_ended = false;
};

thread_local JoinedProfiles joined_profiles;

Plan leaving_out(Plan plan, Subject subject) {
  for (auto& counter : plan.counters) {
    if (counter.subject == subject) counter.refused.emplace();
  }
  return plan;
}

// The allocation is measured, and hidden from the regions that are open around it.
[[gnu::noinline]] RegionNode* add_child(ThreadRegions& thread, std::string_view name) {
  RegionNode& parent = *thread.current;
  const std::uint64_t start_ns = thread.now_ns();
  thread.reader->read(thread.root.at_start);
  auto child = std::make_unique<RegionNode>(name, &parent, thread);
  {
    const std::scoped_lock lock(thread.mutex);
    parent.children.push_back(std::move(child));
  }
  thread.reader->read(thread.latest);
  const std::uint64_t took_ns = thread.now_ns() - start_ns;
  for (RegionNode* open = &parent; open->parent != nullptr; open = open->parent) {
    open->started_ns += took_ns;
    open->nested_first_runs.add(1);
    for (std::size_t index = 0; index < thread.latest.size(); ++index) {
      if (!is_readable(open->at_start[index])) continue;
      add_to(open->at_start[index],
             interval_between(thread.root.at_start[index], thread.latest[index]).sum);
    }
  }
  return parent.children.back().get();
}

RegionNode* child_called(ThreadRegions& thread, std::string_view name) {
  for (const auto& child : thread.current->children) {
    if (child->name == name) return child.get();
  }
  return add_child(thread, name);
}

// For each event, the median count of the region that `run` runs, where it was ever counted whole.
// The last is its wall time.
template <typename Run>
std::vector<std::optional<double>> typical_counts(ThreadRegions& thread, Run run) {
  std::vector<std::vector<double>> samples(events_of(thread.plan).size() + 1);
  run();
  const RegionNode& node = *thread.root.children.back();
  for (int turn = 0; turn < calibration_runs; ++turn) {
    run();  // refills the caches after the arithmetic below
    const auto before = node.totals().counters;
    const std::uint64_t before_ns = node.wall_ns.get();
    run();
    samples.back().push_back(static_cast<double>(node.wall_ns.get() - before_ns) / 1e9);
    auto totals = node.totals().counters;
    for (std::size_t index = 0; index < totals.size(); ++index) {
      totals[index].sum = interval_between(before[index].sum, totals[index].sum).sum;
    }
    const auto counts = counts_of(thread.plan, totals, CountScope::thread);
    for (std::size_t event = 0; event < counts.size(); ++event) {
      const Count& count = counts[event];
      if (count.value && !count.scaled) samples[event].push_back(*count.value);
    }
  }
  thread.root.children.clear();
  std::vector<std::optional<double>> medians(samples.size());
  for (std::size_t event = 0; event < samples.size(); ++event) {
    if (!samples[event].empty()) medians[event] = median(samples[event]);
  }
  return medians;
}

std::vector<std::optional<OwnCost>> measure_own_costs(Profile& profile, ThreadRegions& thread) {
  const auto alone = typical_counts(thread, [&] { const Region region(profile, "alone"); });
  const auto around = typical_counts(thread, [&] {
    const Region outer(profile, "outer");
    const Region inner(profile, "inner");
  });
  std::vector<std::optional<OwnCost>> costs(alone.size());
  for (std::size_t event = 0; event < costs.size(); ++event) {
    const auto& inside = alone[event];
    const auto& with_child = around[event];
    if (inside && with_child) costs[event] = {*inside, std::max(*with_child - *inside, 0.0)};
  }
  return costs;
}

}  // namespace

class ProfileState {
 public:
  ProfileState(Kernel& kernel, std::string_view events)
      : kernel_(&kernel),
        machine_(kernel),
        plan_(events.empty() ? Plan{} : tried_plan_for_own_threads(kernel, machine_, events)),
        sockets_(kernel, machine_, leaving_out(plan_, Subject::threads)) {}

  // Null while the thread exits.
  ThreadRegions* of_this_thread(Profile& profile) {
    if (JoinedProfiles::have_ended) return nullptr;
    for (const auto& entry : joined_profiles.entries) {
      if (entry.profile == id_ && entry.regions->owner == thread_token) return entry.regions;
    }
    return join(profile);
  }

  [[nodiscard]] RegionReport report() const {
    const std::scoped_lock lock(mutex_);
    RegionReport report = merge_threads(threads_);
    add_notes(report.notes, sockets_.plan());
    add_limit(report);
    return report;
  }

 private:
  void add_limit(RegionReport& report) const {
    if (std::ranges::none_of(report.regions,
                             [](const RegionResult& region) { return region.bytes > 0; }))
      return;
    Reason gap{"no limit is saved for this machine, so there is no percentage",
               "bytelane bench --save"};
    try {
      report.limit_bytes_per_second = measured_limit(machine_, &SavedLimit::bytes_per_second);
    } catch (const Error& error) {  // report even if the limits file is damaged
      gap = {error.what(), error.fix()};
    }
    const auto limit = report.limit_bytes_per_second;
    if (!limit) report.notes.push_back({"no_limit", false, "declared bytes", gap.cause, gap.fix});
    for (RegionResult& region : report.regions) {
      if (limit && region.bytes_per_second) region.utilization = *region.bytes_per_second / *limit;
    }
  }

  // All threads share the sockets' counters, which would otherwise soon be multiplexed.
  [[gnu::noinline]] ThreadRegions* join(Profile& profile) {
    std::unique_lock lock(mutex_);
    auto reader =
        std::make_unique<CounterReader>(*kernel_, machine_, leaving_out(plan_, Subject::cpu));
    lock.unlock();
    reader->share_sockets_of(sockets_);
    const auto thread = std::make_shared<ThreadRegions>(*kernel_, std::move(reader));
    auto& entries = joined_profiles.entries;
    std::erase_if(entries, [](const auto& entry) { return entry.lifetime.expired(); });
    entries.push_back({id_, thread.get(), thread});
    try {
      thread->own_costs = measure_own_costs(profile, *thread);
      lock.lock();
      threads_.push_back(thread);
    } catch (...) {
      entries.pop_back();
      throw;
    }
    return thread.get();
  }

  static inline std::atomic<std::uint64_t> profiles_made{0};

  std::uint64_t id_ = ++profiles_made;  // an address could be used again
  Kernel* kernel_;
  Machine machine_;
  Plan plan_;
  CounterReader sockets_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<ThreadRegions>> threads_;
};

}  // namespace detail

namespace {

// Else every later region of the thread would be taken to lie inside one that ended on another.
void close_abandoned(detail::ThreadRegions& thread) {
  while (thread.current->has_ended_elsewhere.load(std::memory_order_relaxed)) {
    thread.current->has_ended_elsewhere = false;
    thread.current = thread.current->parent;
  }
}

}  // namespace

Profile::Profile(std::string_view events) : Profile(linux_kernel(), events) {}

Profile::Profile(detail::Seam seam, std::string_view events)
    : state_(std::make_unique<detail::ProfileState>(*seam.kernel, events)) {
  const detail::ThreadRegions* thread = state_->of_this_thread(*this);
  if (thread != nullptr && !events.empty() && !thread->reader->counts_anything())
    throw nothing_counts(thread->plan);
}

Profile::~Profile() = default;

RegionReport Profile::report() const { return state_->report(); }

// Neither is inlined, so that calibration runs the very instructions that a user's region does.
[[gnu::noinline]] Region::Region(Profile& profile, std::string_view name, std::uint64_t items)
    : items_(items) {
  detail::ThreadRegions* thread = profile.state_->of_this_thread(profile);
  if (thread == nullptr) return;
  close_abandoned(*thread);
  node_ = thread->current = detail::child_called(*thread, name);
  node_->ended_before_start = thread->ended;
  node_->started_ns = thread->now_ns();
  thread->reader->read(node_->at_start);
}

[[gnu::noinline]] Region::~Region() {
  if (node_ == nullptr) return;
  detail::RegionNode& node = *node_;
  detail::ThreadRegions& thread = *node.thread;
  if (thread.owner != detail::thread_token || !thread.reader) {
    node.was_misused = true;
    node.has_ended_elsewhere = true;
    return;
  }
  thread.read_path.store(thread.reader->read(thread.latest), std::memory_order_relaxed);
  const std::uint64_t end_ns = thread.now_ns();
  close_abandoned(thread);
  if (thread.current != &node) {
    // Either the regions inside are still open, or one around it has ended before it.
    node.was_misused = true;
    const auto* open = thread.current;
    while (open != nullptr && open != &node) open = open->parent;
    if (open == nullptr) return;
  }
  const std::uint32_t version = node.version.load(std::memory_order_relaxed);
  node.version.store(version + 1, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);
  for (std::size_t index = 0; index < node.counters.size(); ++index) {
    const Total interval = interval_between(node.at_start[index], thread.latest[index]);
    detail::SharedTotal& total = node.counters[index];
    total.count.add(interval.sum.count);
    total.enabled_ns.add(interval.sum.enabled_ns);
    total.running_ns.add(interval.sum.running_ns);
    if (interval.fault != Fault::none) total.fault = interval.fault;
  }
  if (node.calls.get() == 0) node.first_start_ns.set(node.started_ns);
  node.last_end_ns.set(end_ns);
  node.wall_ns.add(end_ns - node.started_ns);
  node.bytes.add(bytes_);
  node.calls.add(1);
  node.items.add(items_);
  node.nested_calls.add(thread.ended++ - node.ended_before_start);
  node.version.store(version + 2, std::memory_order_release);
  thread.current = node.parent;
}

}  // namespace bytelane
// NOLINTEND(misc-no-recursion)
