#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "system/kernel.hpp"
#include "system/nvml.hpp"

// What every user of NVML needs, since any call may fail or never return.
namespace bytelane {

inline constexpr auto lost_gpu_advice =
    "look for Xid messages in the kernel log; the GPU may need a reset, for which bytelane serve "
    "and all else that has it open must be stopped";

struct StartedNvml {
  nvml::Library library;
  unsigned gpus = 0;
};

// Throws Error if NVML does not start or has no GPU.
[[nodiscard]] StartedNvml start_nvml(const std::string& library_path);

// Throws Error if the user chose a GPU that is not present.
void check_gpus_exist(const std::vector<int>& chosen, const std::vector<int>& present);

// For a call that every GPU answers. Drivers say `unknown` for a GPU that has fallen off the bus.
[[nodiscard]] bool means_gpu_is_lost(nvml::Result result);
// For any call or field: there, `unknown` may be about the one question alone.
[[nodiscard]] bool proves_gpu_is_lost(nvml::Result result);
// This GPU, link or driver has no such thing; any other failure is a fault.
[[nodiscard]] bool means_absent(nvml::Result result);

template <typename Value>
[[nodiscard]] bool is_pending(const std::future<Value>& call) {
  return call.valid() && call.wait_for(Nanoseconds{}) != std::future_status::ready;
}

// The results that come before none has come for a long time. The driver serves its callers one
// by one, and takes seconds over a GPU's first call.
template <typename Value>
[[nodiscard]] std::vector<std::optional<Value>> answers_to(std::vector<std::future<Value>> calls) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  std::vector<std::optional<Value>> answers(calls.size());
  auto deadline = Clock::now() + 10s;
  for (std::size_t left = calls.size(); left > 0 && Clock::now() < deadline;) {
    for (std::size_t at = 0; at < calls.size(); ++at) {
      if (answers[at] || calls[at].wait_for(10ms) != std::future_status::ready) continue;
      answers[at] = calls[at].get();
      deadline = Clock::now() + 10s;
      --left;
    }
  }
  return answers;
}

// The kernel's clock for a call that was given up, and may wake when the kernel object is gone.
class WorkerClock {
 public:
  explicit WorkerClock(Kernel& kernel);
  WorkerClock(const WorkerClock&) = delete;
  WorkerClock& operator=(const WorkerClock&) = delete;
  ~WorkerClock();

  // It outlives this object, and then gives zero.
  [[nodiscard]] std::function<Nanoseconds()> reader() const;
  [[nodiscard]] Nanoseconds now() const { return shared_->now(); }

 private:
  struct Shared {
    [[nodiscard]] Nanoseconds now();
    std::mutex mutex;
    Kernel* kernel = nullptr;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace bytelane
