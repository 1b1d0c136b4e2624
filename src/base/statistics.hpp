#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace bytelane {

// Interpolates between order statistics. `values` must not be empty.
[[nodiscard]] double quantile(std::vector<double> values, double fraction);
[[nodiscard]] double median(std::vector<double> values);
[[nodiscard]] double interquartile_range(const std::vector<double>& values);
// The interquartile range over the median; none for a single value or where that divides by zero.
[[nodiscard]] std::optional<double> spread(const std::vector<double>& values);
// The standard error of the mean, over the mean; 0 for a single value or a mean of 0.
[[nodiscard]] double relative_error_of_mean(const std::vector<double>& values);

struct RatioEstimate {
  double ratio = 1;
  double low = 1;
  double high = 1;
};

// The geometric mean of at least two positive ratios, with its 95% confidence interval.
[[nodiscard]] RatioEstimate estimate_ratio(const std::vector<double>& ratios);

inline constexpr std::size_t least_sequential_ratios = 5;
// The same, but the interval stays valid if the caller stops as soon as it looks decisive. Needs at
// least least_sequential_ratios.
[[nodiscard]] RatioEstimate estimate_ratio_sequentially(const std::vector<double>& ratios);

}  // namespace bytelane
