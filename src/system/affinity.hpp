#pragma once

#include <vector>

namespace bytelane {

// The CPUs that the calling thread may use: in a container, fewer than are online.
[[nodiscard]] std::vector<int> allowed_cpus();

// 0 is the calling thread.
void confine(int thread, const std::vector<int>& cpus);

// Keeps the calling thread on one CPU while it lives.
class CpuPin {
 public:
  explicit CpuPin(int cpu);
  CpuPin(const CpuPin&) = delete;
  CpuPin& operator=(const CpuPin&) = delete;
  ~CpuPin();

 private:
  std::vector<int> allowed_before_;
};

}  // namespace bytelane
