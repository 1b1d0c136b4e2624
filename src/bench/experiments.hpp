#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bench/bench.hpp"
#include "bench/variants.hpp"

// Each experiment returns what it had finished when the bench was stopped.
namespace bytelane {

struct BandwidthOptions {
  std::vector<StreamKernel> kernels{StreamKernel::read, StreamKernel::write, StreamKernel::copy,
                                    StreamKernel::triad};
  std::optional<int> threads;               // default: one, and then all
  std::optional<std::uint64_t> size_bytes;  // over all arrays and threads
  VariantChoice choice;
  bool with_node_matrix = true;  // for the first kernel
};

[[nodiscard]] BandwidthResult measure_bandwidth(Bench& bench, const BandwidthOptions& options);

struct LatencyOptions {
  std::optional<std::uint64_t> largest_bytes;
  bool whole_curve = true;  // else only one size for each level
};

[[nodiscard]] LatencyResult measure_latency(Bench& bench, const LatencyOptions& options);
// A warning for each cache that measured nearly as slow as DRAM, as when other programs fill it.
[[nodiscard]] std::vector<Finding> caches_not_held(const std::vector<LatencyLevel>& levels);
// `threads` includes the one that measures latency.
[[nodiscard]] LoadedResult measure_loaded_latency(Bench& bench, std::optional<int> threads,
                                                  std::optional<std::uint64_t> size_bytes);
[[nodiscard]] StrideResult measure_strides(Bench& bench, std::optional<std::uint64_t> size_bytes);
[[nodiscard]] AlignResult measure_alignment(Bench& bench);
[[nodiscard]] RefreshResult measure_refresh(Bench& bench);
// For 40 ms, fetches one line from DRAM again and again, and returns how many seconds each turn
// took. A turn that meets a refresh of the line's rank waits for it.
[[nodiscard]] std::vector<double> time_flushed_loads(const std::byte* line);

// A brief look at refresh, latency and bandwidth that gives up after eleven seconds.
inline constexpr Effort brief_effort{.samples = 7,
                                     .attempts = 2,
                                     .sample_seconds = 0.01,
                                     .tuning_seconds = 0.35,
                                     .cache_multiple = 4,
                                     .least_default_bytes = 256U << 20U};
[[nodiscard]] MachineLimits measure_limits(Bench& bench, bool with_latency_curve = false);

}  // namespace bytelane
