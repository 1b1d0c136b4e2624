#include "bench/background_load.hpp"

#include <algorithm>
#include <memory>

namespace bytelane {
namespace {

// About 100 us: short enough to pace and to stop, long enough for prefetchers to get going.
constexpr std::size_t most_burst_bytes = 2U << 20U;
constexpr std::size_t share_unit_bytes = 4096;

}  // namespace

BackgroundLoad::BackgroundLoad(std::vector<int> cpus, std::uint64_t bytes, const Variant& variant,
                               const StopCheck& should_stop)
    : cpus_(std::move(cpus)),
      variant_(variant),
      memory_(static_cast<std::size_t>(bytes) + (cpus_.size() * share_unit_bytes),
              PageSize::huge_if_granted),
      loaders_(cpus_.size()) {
  const std::size_t bytes_each =
      std::max<std::size_t>(1, static_cast<std::size_t>(bytes) / cpus_.size() / share_unit_bytes) *
      share_unit_bytes;
  const std::size_t burst_bytes = std::min(bytes_each, most_burst_bytes);
  for (std::size_t thread = 0; thread < cpus_.size(); ++thread) {
    for (std::size_t at = 0; at + burst_bytes <= bytes_each; at += burst_bytes) {
      loaders_[thread].bursts.emplace_back(
          variant.kernel, memory_.data() + (thread * bytes_each) + at, burst_bytes);
    }
  }
  run_on_cpus(cpus_, [&](std::size_t thread) {
    for (auto& burst : loaders_[thread].bursts) burst.initialise(should_stop);
  });
}

BackgroundLoad::Outcome BackgroundLoad::run_beside(int cpu, const std::function<void()>& foreground,
                                                   std::optional<double> bytes_per_second) {
  if (bytes_per_second) *bytes_per_second /= static_cast<double>(cpus_.size());
  std::vector<int> all_cpus = cpus_;
  all_cpus.push_back(cpu);
  std::atomic<bool> finished = false;
  Outcome outcome{
      .timing = run_on_cpus(all_cpus, [&](std::size_t thread) {
        if (thread < loaders_.size()) {
          load(loaders_[thread], finished, bytes_per_second);
        } else {
          const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> finish_on_exit(
              &finished, [](auto* flag) { *flag = true; });
          foreground();
        }
      })};
  for (const auto& loader : loaders_) {
    outcome.bytes_per_second += loader.bytes / outcome.timing.seconds;
  }
  return outcome;
}

void BackgroundLoad::load(Loader& loader, const std::atomic<bool>& finished,
                          std::optional<double> bytes_per_second) const {
  const double start = clock_seconds();
  for (loader.bytes = 0; !finished;) {
    if (bytes_per_second && loader.bytes >= *bytes_per_second * (clock_seconds() - start)) continue;
    StreamArrays& burst = loader.bursts[loader.next];
    burst.sweep(variant_);
    loader.bytes += static_cast<double>(burst.bytes());
    loader.next = (loader.next + 1) % loader.bursts.size();
  }
}

}  // namespace bytelane
