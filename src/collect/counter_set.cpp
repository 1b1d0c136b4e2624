#include "collect/counter_set.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "collect/hidden_events.hpp"
#include "collect/sampling.hpp"
#include "system/processes.hpp"

namespace bytelane {
namespace {

// Unless the kernel has a fix of April 2025, amd_umc's counters stick at 48 bits, after 5 to 21
// days of traffic. A new event starts the register at zero.
constexpr std::uint64_t renewal_count = std::uint64_t{1} << 46U;
constexpr std::uint64_t stuck_count = (std::uint64_t{1} << 48U) - 1;

bool can_stick(const Counter& counter) { return pmu_family(counter.pmu) == "amd_umc"; }

// The file's one number, or that on the line "KEY NUMBER".
std::optional<std::uint64_t> count_in(std::string_view text, std::string_view key) {
  if (key.empty()) return parse_unsigned(trim(text));
  for (const auto line : split(text, '\n')) {
    if (line.substr(0, line.find(' ')) == key) return parse_unsigned(trim(line.substr(key.size())));
  }
  return std::nullopt;
}

Plan without_hidden_events(Kernel& kernel, const Machine& machine, Plan plan) {
  refuse_hidden_events(kernel, machine, plan);
  return plan;
}

}  // namespace

CounterSet::CounterSet(Kernel& kernel, const Machine& machine, Plan plan,
                       const Attachment& attachment)
    : kernel_(&kernel),
      plan_(without_hidden_events(kernel, machine, std::move(plan))),
      groups_(open_counters(kernel, machine, plan_, attachment)) {
  for (std::size_t index = 0; index < plan_.counters.size(); ++index) {
    const Counter& counter = plan_.counters[index];
    if (counter.subject == Subject::file && !counter.has_reader) files_.push_back(index);
  }
  if (std::ranges::any_of(plan_.counters, can_stick)) carried_.resize(plan_.counters.size());
}

bool CounterSet::counts_anything() const {
  const auto is_wanted = [&](std::size_t index) { return !plan_.counters[index].is_incidental; };
  return !groups_.empty() || plan_.has_rows_without_counters ||
         std::ranges::any_of(files_, is_wanted) ||
         std::ranges::any_of(plan_.readers, &Reader::measures_anything);
}

bool CounterSet::look_again() {
  return std::ranges::any_of(plan_.readers,
                             [&](const auto& reader) { return reader->look_again(plan_); });
}

void CounterSet::start() {
  if (std::exchange(is_started_, true)) return;
  for (const auto& group : groups_) {
    if (!group.starts_at_exec) start_group(*kernel_, group, plan_);
  }
}

Snapshot CounterSet::read_groups() {
  Snapshot snapshot{.time = kernel_->now()};
  snapshot.values.resize(plan_.counters.size());
  std::vector<std::size_t> unreadable;
  for (const auto& group : groups_) {
    // Alone: count, enabled, running. Whole: members, enabled, running, then their counts.
    read_buffer_.resize(group.read_whole ? 3 + group.counters.size() : 3);
    for (std::size_t member = 0; member < group.counters.size(); ++member) {
      const bool is_in_buffer = group.read_whole && member > 0;
      if (!is_in_buffer && !kernel_->perf_read(group.descriptors[member].number(), read_buffer_)) {
        unreadable.insert(unreadable.end(), group.counters.begin(), group.counters.end());
        break;
      }
      const std::size_t index = group.counters[member];
      if (plan_.counters[index].refused) continue;  // for another of its threads
      RawValue sum = snapshot.values[index].value_or(RawValue{});
      sum.count += read_buffer_[group.read_whole ? 3 + member : 0];
      sum.enabled_ns += read_buffer_[1];
      sum.running_ns += read_buffer_[2];
      snapshot.values[index] = sum;
    }
  }
  for (const std::size_t index : unreadable) snapshot.values[index].reset();
  return snapshot;
}

void CounterSet::read_files(Snapshot& snapshot) {
  constexpr std::size_t most_bytes = 4096;
  std::string_view path;
  std::string text;
  std::uint64_t now_ns = 0;
  for (const std::size_t index : files_) {
    const Counter& counter = plan_.counters[index];
    if (std::exchange(path, counter.name) != counter.name) {
      text = kernel_->read_file(counter.name, most_bytes).value_or("");
      now_ns = static_cast<std::uint64_t>(kernel_->now().count());
    }
    if (const auto count = count_in(text, counter.key))
      snapshot.values[index] = {*count, now_ns, now_ns};
  }
}

Snapshot CounterSet::snapshot() {
  Snapshot snapshot = read_groups();
  if (!carried_.empty()) renew_before_they_stick(snapshot);
  read_files(snapshot);
  snapshot.reading_time = kernel_->now() - snapshot.time;
  for (const auto& reader : plan_.readers) reader->read(snapshot);
  return snapshot;
}

void CounterSet::renew_before_they_stick(Snapshot& snapshot) {
  for (OpenGroup& group : groups_) {
    if (!can_stick(plan_.counters[group.counters.front()])) continue;
    const bool is_due = std::ranges::any_of(group.counters, [&](std::size_t index) {
      return snapshot.values[index].value_or(RawValue{}).count >= renewal_count;
    });
    const bool is_renewed = is_due && reopen_group(*kernel_, group, plan_);
    for (const std::size_t index : group.counters) {
      auto& value = snapshot.values[index];
      if (!value) continue;
      // The process may have been stopped for days, or the kernel may refuse a new event.
      const bool is_stuck = value->count == stuck_count;
      RawValue& carried = carried_[index];
      *value = {value->count + carried.count, value->enabled_ns + carried.enabled_ns,
                value->running_ns + carried.running_ns};
      if (is_renewed) carried = *value;
      if (is_stuck) value.reset();
    }
  }
}

void CounterSet::keep_from_sticking() {
  Snapshot unseen = read_groups();
  // One that is stuck already must stay so, or the next snapshot would not show the loss.
  const auto is_stuck = [](const auto& value) { return value && value->count == stuck_count; };
  if (std::ranges::none_of(unseen.values, is_stuck)) renew_before_they_stick(unseen);
}

std::optional<Nanoseconds> CounterSet::longest_time_unread() const {
  if (carried_.empty()) return std::nullopt;
  return std::chrono::hours(1);  // the fastest event needs 6 h from 2^46 to 2^47
}

void CounterSet::take_baselines() {
  for (const Source* source : sources()) {
    if (source->take_baseline == nullptr) continue;
    source->take_baseline(plan_, [&] {
      start();
      const Snapshot before = snapshot();
      sleep_keeping_signals(*kernel_, before.time + std::chrono::milliseconds(100));
      return window_between(plan_, before, snapshot());
    });
  }
}

bool CounterSet::readable_in_user_space() {
  return std::ranges::any_of(groups_, [&](const OpenGroup& group) {
    return kernel_->perf_readable_in_user_space(group.descriptors.front().number());
  });
}

CounterSet attach_to_processes(Kernel& kernel, const Machine& machine, const Plan& plan,
                               const std::vector<int>& processes, bool with_children) {
  // A thread born while we attach may or may not have inherited its parent's counters, so it can be
  // neither added nor left out. Try again until none is.
  constexpr int most_attempts = 5;
  for (int attempt = 1;; ++attempt) {
    const auto threads = threads_of(machine, processes);
    CounterSet counters(kernel, machine, plan,
                        {.threads = threads, .with_children = with_children});
    if (std::ranges::includes(threads, threads_of(machine, processes))) return counters;
    if (attempt < most_attempts) continue;
    counters.add_finding({.code = "threads_missed",
                          .severity = Severity::warning,
                          .where = fmt::format("process {}", fmt::join(processes, ", ")),
                          .evidence = "threads kept starting while the counters were attached; "
                                      "those few may not be counted",
                          .advice = "start the program under bytelane, or count its cgroup (-G)"});
    return counters;
  }
}

}  // namespace bytelane
