#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "system/machine.hpp"

namespace bytelane {

struct CacheLevel {
  int level = 0;
  std::uint64_t size_bytes = 0;
  std::string shared_by;   // a list of CPUs
  std::uint64_t ways = 0;  // these two are 0 where the kernel does not say
  std::uint64_t line_bytes = 0;
};

// A CPU's data caches from L1 outwards; empty where the kernel does not say.
[[nodiscard]] std::vector<CacheLevel> caches_of(const Machine& machine, int cpu);
// All the data caches that the CPUs use, each counted once; 0 where the kernel does not say.
[[nodiscard]] std::uint64_t total_cache_bytes(const Machine& machine, const std::vector<int>& cpus);
// The CPUs, grouped by the core that they are threads of.
[[nodiscard]] std::vector<std::vector<int>> cores_of(const Machine& machine,
                                                     const std::vector<int>& cpus);
// For comparing CPUs: the scheduler's capacity or else the top frequency; 0 where neither is given.
[[nodiscard]] int cpu_speed(const Machine& machine, int cpu);
// Those of the CPUs that are of the fastest kind of core among them.
[[nodiscard]] std::vector<int> fastest_kind(const Machine& machine, std::vector<int> cpus);
// One CPU of every core, the fastest first, before the second of any.
[[nodiscard]] std::vector<int> cores_first(const Machine& machine, const std::vector<int>& cpus);

struct NumaNode {
  int id = 0;
  std::vector<int> cpus;
  std::uint64_t total_bytes = 0;
  std::uint64_t free_bytes = 0;  // includes the reclaimable page cache
};

[[nodiscard]] std::vector<NumaNode> numa_nodes(const Machine& machine);

// Time that the hypervisor gave to others while these CPUs wanted to run, summed, since boot.
[[nodiscard]] double stolen_seconds(const Machine& machine, const std::vector<int>& cpus);

}  // namespace bytelane
