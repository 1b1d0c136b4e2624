#pragma once

#include <optional>

#include "analysis/plan.hpp"
#include "system/access.hpp"
#include "system/machine.hpp"

namespace bytelane {

// In place of an errno: kernel mode was forbidden, and the PMU refused to leave it out.
inline constexpr int needs_kernel_mode = 10'000;

// Turns perf_event_open's errno into the root cause. Reads nothing until something is refused.
class Refusals {
 public:
  Refusals(const Machine& machine, std::size_t descriptors_needed, bool of_other_processes)
      : machine_(&machine),
        descriptors_needed_(descriptors_needed),
        of_other_processes_(of_other_processes) {}

  [[nodiscard]] Reason explain(const Counter& counter, int error);
  [[nodiscard]] Reason why_not_in_kernel();

 private:
  [[nodiscard]] const Access& access();
  [[nodiscard]] std::optional<Reason> explain_denial(const Counter& counter, int error);

  const Machine* machine_;
  std::size_t descriptors_needed_;
  bool of_other_processes_;
  std::optional<Access> access_;
  std::optional<std::vector<Reason>> why_no_core_pmu_;
};

}  // namespace bytelane
