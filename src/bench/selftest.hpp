#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sources/dram/dram_plan_types.hpp"
#include "system/kernel.hpp"
#include "system/machine.hpp"

namespace bytelane {

enum class Verdict : std::uint8_t { pass, fail, too_noisy, not_available };

// Medians over the trials, in events; for DRAM, in 64-byte reads.
struct NetCount {
  std::optional<double> counted;  // with the background taken off
  std::optional<double> background;
  std::optional<double> noise;
  std::optional<double> running_fraction;  // the least of any trial
  std::optional<Reason> missing;
};

// The counts for each read that an event's definition allows.
struct Band {
  double least = 1;
  double most = 1;
};

struct CheckPart {
  DramPlace place;
  NetCount count;
};

struct Check {
  std::string name;   // "l1d_reads"
  std::string title;  // "L1D reads"
  std::string event;
  Scope scope = Scope::command;
  double expected = 0;
  Band band;
  NetCount count;
  Verdict verdict = Verdict::not_available;
  std::vector<CheckPart> parts;  // the channels or ranks that `count` sums
};

struct SelftestResult {
  std::optional<int> gpu;  // then the checks are in bytes, and nothing else is set
  int cpu = 0;
  std::uint64_t reads = 0;
  std::uint64_t stride_bytes = 0;
  std::optional<double> seconds_per_read;
  std::optional<double> seconds_per_read_spread;
  std::vector<Check> checks;

  [[nodiscard]] bool has(Verdict verdict) const {
    return std::ranges::count(checks, verdict, &Check::verdict) > 0;
  }
};

struct SelftestOptions {
  // Default: the last allowed CPU of the fastest kind, since the first gets the most interrupts.
  std::optional<int> cpu;
  std::uint64_t reads = 163'840;
  std::uint64_t stride_bytes = 64;
};

// Makes a known number of DRAM reads and page faults, and compares every level's count with it.
[[nodiscard]] SelftestResult run_selftest(Kernel& kernel, const Machine& machine,
                                          const SelftestOptions& options);

}  // namespace bytelane
