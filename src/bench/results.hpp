#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/plan.hpp"
#include "base/machine_facts.hpp"
#include "base/statistics.hpp"
#include "bench/periodicity.hpp"

// What the bench experiments find.
namespace bytelane {

struct Figure {
  double median = 0;
  std::optional<double> spread;
  std::string disturbance;  // empty for a quiet run
  // DRAM traffic during the samples, where memory controllers can be counted: the whole machine's.
  std::optional<double> counted_bytes_per_second;
};

struct Experiment {
  bool interrupted = false;
  std::vector<Finding> findings;
  MachineFacts machine;
};

struct BandwidthRow {
  std::string kernel;
  int threads = 0;
  int cores = 0;
  std::uint64_t size_bytes = 0;
  Figure bytes_per_second;  // as the program sees them
  // Modelled: an ordinary store first reads its line. None where the arrays fit in cache.
  std::optional<double> bus_bytes_per_second;
  std::string variant;
  bool streaming_stores = false;
  std::optional<double> huge_page_fraction;
};

struct NodeCell {
  int cpu_node = 0;
  int memory_node = 0;
  std::optional<BandwidthRow> row;
  std::string unavailable;
};

struct BandwidthResult : Experiment {
  std::vector<BandwidthRow> rows;
  std::vector<NodeCell> nodes;  // empty with one NUMA node
};

struct LatencyPoint {
  std::uint64_t size_bytes = 0;
  std::string level;  // the smallest that it fits in: "L2", "DRAM"; empty where sizes are unknown
  Figure nanoseconds;
};

struct LatencyLevel {
  std::string name;
  std::optional<std::uint64_t> capacity_bytes;
  LatencyPoint typical;  // well inside the level
};

struct LatencyResult : Experiment {
  int cpu = 0;
  std::optional<double> huge_page_fraction;
  std::vector<LatencyPoint> points;
  std::vector<LatencyLevel> levels;
};

struct LoadedPoint {
  double load = 0;  // the share of their top rate that the other threads aimed at
  Figure bytes_per_second;
  Figure nanoseconds;
};

struct LoadedResult : Experiment {
  int load_threads = 0;
  std::uint64_t size_bytes = 0;
  std::vector<LoadedPoint> points;
};

struct StridePoint {
  std::optional<std::uint64_t> stride_bytes;  // none = random
  Figure nanoseconds;                         // for each 8-byte read
  double bytes_per_second = 0;
  std::optional<double> bus_bytes_per_second;  // modelled: whole lines
};

struct StrideResult : Experiment {
  std::uint64_t size_bytes = 0;
  std::vector<StridePoint> points;
};

struct AlignPoint {
  std::string placement;
  std::string access;  // "load", "dependent_load", "store"
  std::uint64_t offset_bytes = 0;
  Figure nanoseconds;
};

struct AlignResult : Experiment {
  std::vector<AlignPoint> points;
};

struct RefreshPeak {
  SpectrumPoint point;
  std::optional<int> harmonic;  // 1 = the fundamental; none = unrelated to it
};

struct RefreshResult : Experiment {
  std::optional<Figure> period_seconds;
  std::optional<double> confidence;  // the share of the captures that agreed on a period
  std::string unavailable;           // why there is no period
  std::vector<RefreshPeak> peaks;
  Spectrum spectrum;
};

struct MachineLimits {
  BandwidthResult bandwidth;
  LatencyResult latency;
  RefreshResult refresh;

  [[nodiscard]] std::vector<Finding> findings() const {
    std::vector<Finding> all = bandwidth.findings;
    all.insert(all.end(), latency.findings.begin(), latency.findings.end());
    all.insert(all.end(), refresh.findings.begin(), refresh.findings.end());
    return all;
  }
};

enum class Sensitivity : std::uint8_t { memory_sensitive, insensitive, inconclusive };

struct PressureVerdict {
  Sensitivity sensitivity = Sensitivity::inconclusive;
  std::string reason;
  // A slowdown; only where the test can be trusted to show one.
  std::optional<double> ruled_out_above;
};

struct PressureResult {
  std::vector<int> command_cpus;
  std::vector<int> hog_cpus;
  std::vector<double> control_seconds;  // one for each finished pair of runs
  std::vector<double> hog_seconds;
  std::optional<RatioEstimate> slowdown;
  std::optional<RatioEstimate> victim_slowdown;
  bool is_sequential = false;  // the confidence intervals are widened for early stopping
  PressureVerdict verdict;
  std::optional<int> stop_signal;
  std::vector<Finding> findings;
};

}  // namespace bytelane
