#include "bench/team.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <future>
#include <thread>

#include "system/affinity.hpp"

namespace bytelane {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

struct Stint {
  double start = 0;
  double end = 0;
  double cpu_seconds = 0;
};

}  // namespace

double clock_seconds() { return seconds_on(CLOCK_MONOTONIC); }

Timing run_on_cpus(const std::vector<int>& cpus, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> pinned = 0;
  std::atomic<bool> abandoned = false;
  const auto member = [&](std::size_t index) {
    try {
      confine(0, {cpus[index]});
    } catch (...) {
      abandoned = true;
      throw;
    }
    // Spinning, since threads that slept would wake one after another.
    for (++pinned; pinned < cpus.size(); std::this_thread::yield()) {
      if (abandoned) return Stint{};
    }
    const double cpu_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    const double start = clock_seconds();
    work(index);
    const double end = clock_seconds();
    return Stint{start, end, seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before};
  };

  std::vector<std::future<Stint>> members;
  try {
    for (std::size_t index = 0; index < cpus.size(); ++index) {
      members.push_back(std::async(std::launch::async, member, index));
    }
  } catch (...) {
    abandoned = true;
    throw;
  }
  std::vector<Stint> stints(members.size());
  std::ranges::transform(members, stints.begin(), [](auto& future) { return future.get(); });

  Timing timing{.seconds = std::ranges::max(stints, {}, &Stint::end).end -
                           std::ranges::min(stints, {}, &Stint::start).start};
  for (const auto& stint : stints) {
    const double wall_seconds = stint.end - stint.start;
    timing.cpu_shares.push_back(wall_seconds > 0 ? std::min(1.0, stint.cpu_seconds / wall_seconds)
                                                 : 1);
  }
  timing.cpu_share = std::ranges::min(timing.cpu_shares);
  return timing;
}

}  // namespace bytelane
