#pragma once

#include "cli/command.hpp"
#include "simulate/simulation.hpp"

namespace bytelane::cli {

inline constexpr Flag simulate_option{"--simulate",
                                      "Simulate instructions, cache misses and memory traffic "
                                      "under Valgrind; needs no hardware counters"};
[[nodiscard]] Options simulate_options();  // includes --simulate
// None without --simulate.
[[nodiscard]] std::optional<Simulation> simulation_of(const Arguments& arguments);

}  // namespace bytelane::cli
