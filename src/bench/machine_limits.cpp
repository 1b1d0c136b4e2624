#include "bench/experiments.hpp"

namespace bytelane {

MachineLimits measure_limits(Bench& bench) {
  MachineLimits limits;
  bench.allow_seconds(2);
  limits.latency = measure_latency(bench, {.whole_curve = false});
  bench.allow_seconds(1.5);
  limits.refresh = measure_refresh(bench);
  bench.allow_seconds(6.5);
  limits.bandwidth = measure_bandwidth(bench, {.with_node_matrix = false});
  return limits;
}

}  // namespace bytelane
