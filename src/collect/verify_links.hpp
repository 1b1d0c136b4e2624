#pragma once

#include "analysis/link_check.hpp"
#include "collect/sampling.hpp"

namespace bytelane {

// Measures a run between two calls of `nvidia-smi nvlink -gt d`, and compares the bytes.
[[nodiscard]] LinkVerification verify_links(Kernel& kernel, CounterSet& counters,
                                            const Schedule& schedule, const Workload& workload);

}  // namespace bytelane
