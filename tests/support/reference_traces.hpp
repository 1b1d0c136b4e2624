#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "bytelane/dram_explanation.hpp"

// What Ramulator 2.1 (c5b1c3a) and DRAMsim3 (2981759) give for 300,000 requests on DDR4-2400.
// Shared by the tests and the benchmark.
namespace bytelane::test {

struct SimulatorFigures {
  double percent_of_peak;
  double hit_percent;
  double requests_per_second;  // on a shared EPYC virtual core
};

struct ReferenceTrace {
  const char* name;
  const char* mapping;
  std::string_view pattern;  // empty for the three arrays
  unsigned write_every;
  SimulatorFigures ramulator;
  SimulatorFigures dramsim3;
  // Points from DRAMsim3, where the device sets the result. 0 where the controller does.
  double device_tolerance;
};

inline constexpr const char* mapping_a = "row-first";
inline constexpr const char* mapping_b = "group-interleaved";

// clang-format off
inline constexpr auto reference_traces = std::to_array<ReferenceTrace>({
  {"sequential_a",       mapping_a, "sequential",    0, {74.69, 99.14, 355e3}, {78.23, 99.14, 259e3}, 0},
  {"sequential_b",       mapping_b, "sequential",    0, {95.12, 99.03, 397e3}, {95.01, 98.97, 265e3}, 1},
  {"random",             mapping_a, "random",        0, {57.74,  0.00, 191e3}, {58.16,  0.01, 102e3}, 1},
  {"same_bank",          mapping_a, "stride:131072", 0, { 6.82,  0.00,  28e3}, { 6.81,  0.00,  23e3}, 0.3},
  {"one_group_hits",     mapping_b, "stride:256",    0, {63.41, 99.14, 178e3}, {63.41, 99.11, 230e3}, 1},
  {"one_group_misses",   mapping_a, "stride:32768",  0, {27.21,  0.00,  87e3}, {27.18,  0.00,  74e3}, 1},
  {"all_banks_misses",   mapping_a, "stride:8192",   0, {58.49,  0.00, 212e3}, {55.16,  0.00, 152e3}, 0},
  {"mixed_sequential_a", mapping_a, "sequential",    3, {73.73, 99.12, 235e3}, {77.37, 99.15, 224e3}, 0},
  {"mixed_sequential_b", mapping_b, "sequential",    3, {87.07, 98.99, 265e3}, {90.60, 99.00, 264e3}, 0},
  {"mixed_three_arrays", mapping_b, "",              3, {86.85, 97.27, 277e3}, {93.14, 98.69, 183e3}, 0},
});
// clang-format on

inline model::DramResult simulate(const ReferenceTrace& trace,
                                  const model::DramController& controller = {},
                                  std::uint64_t requests = 300'000) {
  const model::DramMemory memory({.mapping = trace.mapping});
  if (!trace.pattern.empty()) {
    auto pattern = model::parse_dram_pattern(trace.pattern);
    pattern.requests = requests;
    pattern.write_every = trace.write_every;
    return model::simulate_dram(memory, controller, pattern);
  }
  constexpr std::uint64_t array_distance_bytes = (1U << 30U) + (1U << 15U);
  model::DramSimulation simulation(memory, controller);
  for (std::uint64_t request = 0; request < requests; ++request) {
    const std::uint64_t array = request % 3;
    simulation.add({(64 * (request / 3)) + (array * array_distance_bytes), array == 2});
  }
  return simulation.result();
}

}  // namespace bytelane::test
