#include "system/nvml_calls.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "system/worker.hpp"

namespace bytelane {

using nvml::Result;

StartedNvml start_nvml(const std::string& library_path) {
  Worker worker;
  auto call = worker.submit([library_path] {
    StartedNvml started{nvml::load(library_path)};
    if (const Result result = started.library->count(&started.gpus); result != Result::success) {
      throw unavailable({"the GPUs cannot be counted: " + started.library->describe(result)});
    }
    if (started.gpus == 0) {
      throw unavailable({"NVIDIA's driver finds no GPU",
                         "in a container or a batch job, ask for the GPUs to be passed in"});
    }
    return started;
  });
  if (call.wait_for(std::chrono::seconds(60)) != std::future_status::ready) {
    throw unavailable({"NVIDIA's driver has not answered for a minute",
                       "look for Xid messages in the kernel log"});
  }
  return call.get();
}

void check_gpus_exist(const std::vector<int>& chosen, const std::vector<int>& present) {
  for (const int index : chosen) {
    if (std::ranges::count(present, index) == 0)
      throw bad_input("there is no GPU {}, only {}", index, format_number_list(present));
  }
}

bool means_gpu_is_lost(Result result) {
  return result == Result::unknown || proves_gpu_is_lost(result);
}

bool proves_gpu_is_lost(Result result) {
  return result == Result::gpu_is_lost || result == Result::reset_required ||
         result == Result::timeout || result == Result::insufficient_power ||
         result == Result::interrupt_issue || result == Result::gpu_not_found;
}

bool means_absent(Result result) {
  return result == Result::not_supported || result == Result::invalid_argument ||
         result == Result::function_not_found;
}

WorkerClock::WorkerClock(Kernel& kernel) { shared_->kernel = &kernel; }

WorkerClock::~WorkerClock() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->kernel = nullptr;
}

std::function<Nanoseconds()> WorkerClock::reader() const {
  return [shared = shared_] { return shared->now(); };
}

Nanoseconds WorkerClock::Shared::now() {
  const std::scoped_lock lock(mutex);
  return kernel == nullptr ? Nanoseconds{} : kernel->now();
}

}  // namespace bytelane
