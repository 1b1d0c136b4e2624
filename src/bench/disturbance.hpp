#pragma once

#include <optional>
#include <string>

namespace bytelane {

// What was seen around the samples of one figure.
struct Conditions {
  double seconds = 0;
  double cpu_share = 1;
  double stolen_seconds = 0;  // for each CPU
  std::optional<double> spread;
};

// Why the figure should not be trusted; empty if it can be.
[[nodiscard]] std::string disturbance_in(const Conditions& conditions);

inline constexpr const char* disturbance_advice =
    "run it again when the machine, and a guest's host, are quiet; under a CPU quota, use fewer "
    "CPUs";

}  // namespace bytelane
