#include "processes/memory_watch.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "system/memory.hpp"

namespace bytelane {

using namespace std::chrono_literals;

std::optional<double> MemorySeen::huge_share(double peak_resident_bytes) const {
  const auto resident_bytes = static_cast<double>(largest.memory.resident_bytes);
  if (resident_bytes > 0 && 2 * resident_bytes >= peak_resident_bytes)
    return std::min(1.0, static_cast<double>(largest.huge_bytes) / resident_bytes);
  // One huge page would have made it larger.
  return peak_resident_bytes < huge_page_bytes ? std::optional(0.0) : std::nullopt;
}

MemoryWatch::MemoryWatch(int process)
    : machine_(linux_kernel()),
      root_(process),
      family_{process},
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

MemorySeen MemoryWatch::finish() {
  thread_.request_stop();
  thread_.join();
  return seen_;
}

void MemoryWatch::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  for (std::chrono::microseconds pause = 4ms;;
       pause = std::min<std::chrono::microseconds>(pause * 5 / 4, 250ms)) {
    if (stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) return;
    find_descendants();
    for (const int process : family_) look_at(process);
  }
}

// Ids rise, so a parent is met before its children. Those after a wrap of the ids are missed.
void MemoryWatch::find_descendants() {
  const std::vector<int> running = all_processes(machine_);
  for (auto* processes : {&family_, &known_}) {
    std::erase_if(*processes,
                  [&](int process) { return !std::ranges::binary_search(running, process); });
  }
  for (const int process : running) {
    if (process <= root_ || !known_.insert(process).second) continue;
    if (const auto stat = process_stat(machine_, process); stat && family_.contains(stat->parent))
      family_.insert(process);
  }
}

void MemoryWatch::look_at(int process) {
  const auto stat = process_stat(machine_, process);
  const auto memory = process_memory(machine_, process);
  if (!stat || !memory) return;
  MemorySeen::Process now{stat->name, *memory, stat->minor_faults};
  // After each fork, a process faults on its pages again without having mapped anything.
  const bool mostly_forks = 2 * stat->children_minor_faults > stat->minor_faults;
  if (!mostly_forks && now.minor_faults >= seen_.most_faulting.minor_faults)
    seen_.most_faulting = now;
  seen_.most_swap_bytes = std::max(seen_.most_swap_bytes, memory->swap_bytes.value_or(0));

  // Reading smaps_rollup blocks the process's own mmap calls. So read it when the process has grown
  // by 25%, and otherwise for at most 0.1% of the time.
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t largest_bytes = seen_.largest.memory.resident_bytes;
  const bool has_grown = 4 * memory->resident_bytes > 5 * largest_bytes;
  if (!has_grown && (memory->resident_bytes < largest_bytes || start < next_close_look_)) return;
  const auto pages = process_pages(machine_, process);
  next_close_look_ = start + (1000 * (std::chrono::steady_clock::now() - start));
  if (!pages) return;
  now.huge_bytes = pages->transparent_huge_bytes + memory->hugetlb_bytes;
  seen_.largest = now;
}

}  // namespace bytelane
