#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "bench/stream_arrays.hpp"
#include "bench/team.hpp"
#include "system/memory.hpp"

namespace bytelane {

// Threads that stream through memory in short bursts for as long as something else runs. They are
// threads of this process, so that nothing can outlive it.
class BackgroundLoad {
 public:
  BackgroundLoad(std::vector<int> cpus, std::uint64_t bytes, const Variant& variant,
                 const StopCheck& should_stop);

  struct Outcome {
    Timing timing;  // the foreground thread is the last
    double bytes_per_second = 0;
  };

  // Calls `foreground` on a thread pinned to `cpu` while the load runs: at `bytes_per_second` in
  // all, or flat out.
  Outcome run_beside(int cpu, const std::function<void()>& foreground,
                     std::optional<double> bytes_per_second = {});

 private:
  // Padded, so that threads share no line.
  struct alignas(128) Loader {
    std::vector<StreamArrays> bursts;
    std::size_t next = 0;
    double bytes = 0;
  };

  void load(Loader& loader, const std::atomic<bool>& finished,
            std::optional<double> bytes_per_second) const;

  std::vector<int> cpus_;
  Variant variant_;
  Mapping memory_;
  std::vector<Loader> loaders_;
};

}  // namespace bytelane
