#pragma once

#include "analysis/reading.hpp"
#include "sources/dram/dram_plan_types.hpp"

namespace bytelane {

enum class LimitSource : std::uint8_t { flag, smbios, clock, measured };

// Shares of all accesses, and seconds. Each is there if the controller has its events.
struct RowBuffer {
  std::optional<double> hit_rate;
  std::optional<double> empty_rate;
  std::optional<double> miss_rate;
  std::optional<double> queue_seconds;
  std::string missing;  // why there is no hit rate
};

// Values are bytes, unless `in_bytes` says otherwise; limits are bytes per second.
struct DramRow {
  DramPlace place;
  Reading read;
  Reading write;
  Reading total;
  bool in_bytes = true;
  std::optional<RowBuffer> row_buffer;
  std::optional<double> baseline_bytes_per_second;

  std::optional<double> peak;
  LimitSource peak_source = LimitSource::flag;
  bool peak_is_inferred = false;  // the number of channels was inferred
  std::optional<double> measured_limit;
  bool is_comparable = false;  // complete and plausible, so it can be set against a limit
  bool exceeds_peak = false;
  bool has_impossible_part = false;  // it, or a row that it sums, exceeds its peak
  Status status = Status::unknown;
  double saturated_seconds = 0;  // in a run's mean: for how long it, or a socket of it, was HIGH

  [[nodiscard]] std::optional<double> limit() const { return peak ? peak : measured_limit; }
  [[nodiscard]] std::optional<double> share_of(const std::optional<double>& rate) const;
  // The rate that the HIGH status refers to: the measured limit or else the peak, lowered when the
  // row-hit rate is poor.
  [[nodiscard]] std::optional<double> attainable() const;
};

using DramRows = std::vector<DramRow>;

[[nodiscard]] DramRows dram_rows(const Plan& plan, const Window& window);

// "socket 1 uncore_imc_0 rank 4"
[[nodiscard]] std::string describe(const DramPlace& place);

}  // namespace bytelane
