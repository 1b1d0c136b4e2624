#include "base/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane {

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const auto above = std::min(below + 1, values.size() - 1);
  return std::lerp(values.at(below), values.at(above), position - std::floor(position));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double interquartile_range(const std::vector<double>& values) {
  return quantile(values, 0.75) - quantile(values, 0.25);
}

std::optional<double> spread(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const double range = interquartile_range(values);
  if (range == 0) return 0;
  const double middle = median(values);
  return middle == 0 ? std::nullopt : std::optional(range / std::abs(middle));
}

}  // namespace bytelane
