#pragma once

#include <optional>

#include "system/cpu_identity.hpp"

namespace bytelane {

// The 64-bit memory channels of one CPU. Compared with real boards' DIMM lists, not measured.
struct CpuChannels {
  int most = 0;
  bool is_exact = true;  // false if some models, or most boards, have fewer
};

[[nodiscard]] std::optional<CpuChannels> channels_of_cpu(const CpuIdentity& cpu);

}  // namespace bytelane
