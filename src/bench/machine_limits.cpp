#include <algorithm>

#include "bench/experiments.hpp"

namespace bytelane {

MachineLimits measure_limits(Bench& bench, bool with_latency_curve) {
  const double curve_seconds = with_latency_curve ? 15 : 0;
  const double start_seconds = clock_seconds();
  MachineLimits limits;
  bench.stop_at(start_seconds + 1.5);
  limits.refresh = measure_refresh(bench);
  bench.stop_at(start_seconds + 6 + curve_seconds);
  limits.latency = measure_latency(bench, {.whole_curve = with_latency_curve});
  bench.stop_at(start_seconds + 11 + curve_seconds);
  // Reading first, on all threads and on one: if time runs out, it says the most.
  BandwidthResult& bandwidth = limits.bandwidth;
  bandwidth =
      measure_bandwidth(bench, {.kernels = {StreamKernel::read}, .with_node_matrix = false});
  if (bandwidth.interrupted) return limits;
  const BandwidthResult rest = measure_bandwidth(
      bench, {.kernels = {StreamKernel::write, StreamKernel::copy, StreamKernel::triad},
              .with_node_matrix = false});
  bandwidth.interrupted = rest.interrupted;
  bandwidth.rows.insert(bandwidth.rows.end(), rest.rows.begin(), rest.rows.end());
  for (const auto& finding : rest.findings) {
    if (std::ranges::count(bandwidth.findings, finding) == 0) bandwidth.findings.push_back(finding);
  }
  return limits;
}

}  // namespace bytelane
