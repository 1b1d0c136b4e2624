#include "system/affinity.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/errors.hpp"
#include "base/numbers.hpp"

namespace bytelane {
namespace {

// One cpu_set_t holds only 1,024 CPUs.
using CpuMask = std::array<cpu_set_t, 8>;
constexpr std::size_t mask_cpus = 8 * sizeof(CpuMask);

bool run_only_on(int thread, const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  return sched_setaffinity(thread, sizeof mask, mask.data()) == 0;
}

}  // namespace

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    throw system_failure("cannot read the allowed CPUs", errno);
  }
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < mask_cpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

void confine(int thread, const std::vector<int>& cpus) {
  if (run_only_on(thread, cpus)) return;
  const int error = errno;
  throw system_failure(fmt::format("cannot move to CPU {}", fmt::join(cpus, ",")), error);
}

CpuPin::CpuPin(int cpu) : allowed_before_(allowed_cpus()) {
  if (!std::ranges::binary_search(allowed_before_, cpu)) {
    throw bad_input("CPU {} is not one that this process may use ({})", cpu,
                    format_number_list(allowed_before_));
  }
  confine(0, {cpu});
}

CpuPin::~CpuPin() { run_only_on(0, allowed_before_); }

}  // namespace bytelane
